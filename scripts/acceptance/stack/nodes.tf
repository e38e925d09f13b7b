# One self-managed node, which nothing but eks_aws_auth maps.

locals {
  # An account on the free plan cannot launch t3.medium, which is EKS's default.
  instance_type = "t3.small"
}

data "aws_ssm_parameter" "image" {
  name = "/aws/service/eks/optimized-ami/${local.version}/amazon-linux-2023/x86_64/standard/recommended/image_id"
}

resource "aws_iam_instance_profile" "nodes" {
  name = aws_iam_role.this["nodes"].name
  role = aws_iam_role.this["nodes"].name
}

resource "aws_launch_template" "nodes" {
  name                   = var.name
  image_id               = data.aws_ssm_parameter.image.insecure_value
  instance_type          = local.instance_type
  vpc_security_group_ids = [aws_eks_cluster.this.vpc_config[0].cluster_security_group_id]

  iam_instance_profile {
    arn = aws_iam_instance_profile.nodes.arn
  }

  user_data = base64encode(yamlencode({
    apiVersion = "node.eks.aws/v1alpha1"
    kind       = "NodeConfig"
    spec = {
      cluster = {
        name                 = var.name
        apiServerEndpoint    = aws_eks_cluster.this.endpoint
        certificateAuthority = aws_eks_cluster.this.certificate_authority[0].data
        cidr                 = aws_eks_cluster.this.kubernetes_network_config[0].service_ipv4_cidr
      }
    }
  }))
}

resource "aws_autoscaling_group" "nodes" {
  name                = var.name
  vpc_zone_identifier = aws_subnet.private[*].id
  min_size            = 1
  max_size            = 1

  launch_template {
    id      = aws_launch_template.nodes.id
    version = aws_launch_template.nodes.latest_version
  }

  tag {
    key                 = "kubernetes.io/cluster/${var.name}"
    value               = "owned"
    propagate_at_launch = true
  }

  depends_on = [eks_aws_auth.this]

  lifecycle {
    replace_triggered_by = [aws_eks_cluster.this.endpoint]
  }
}

# These make EKS write to aws-auth while the provider does, so they must not wait for it. They run no node.

resource "aws_eks_node_group" "this" {
  for_each = toset(lookup({ create = ["racing"], change = ["racing", "late"] }, var.stage, []))

  cluster_name    = aws_eks_cluster.this.name
  node_group_name = each.key
  node_role_arn   = aws_iam_role.this[each.key].arn
  subnet_ids      = aws_subnet.private[*].id
  instance_types  = [local.instance_type]

  scaling_config {
    desired_size = 0
    min_size     = 0
    max_size     = 1
  }
}

resource "aws_eks_fargate_profile" "this" {
  count = contains(["change", "replace"], var.stage) ? 1 : 0

  cluster_name           = aws_eks_cluster.this.name
  fargate_profile_name   = "fargate"
  pod_execution_role_arn = aws_iam_role.this["fargate"].arn
  subnet_ids             = aws_subnet.private[*].id

  selector {
    namespace = "default"
    labels    = { compute = "fargate" }
  }
}
