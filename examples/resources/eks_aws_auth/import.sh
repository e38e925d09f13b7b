# The id is CLUSTER or CLUSTER@REGION. From Terraform 1.12, an import block can
# instead give identity = { cluster_name = "demo" }, with an optional region.
terraform import eks_aws_auth.this demo@us-west-2
