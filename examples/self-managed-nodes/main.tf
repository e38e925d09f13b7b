# An Auto Scaling group of nodes for a cluster that exists already.
# Destroy goes: nodes; then their mapping and the interfaces that they leaked; then the security group.

terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "~> 6.46" }
    eks = { source = "terraform.local/local/eks" }
  }
}

variable "region" {
  description = "Default: that of your environment or profile."
  type        = string
  default     = null
}

variable "cluster_name" {
  description = "A cluster in CONFIG_MAP or API_AND_CONFIG_MAP mode, with IPv4 addresses."
  type        = string
}

variable "vpc_id" {
  type = string
}

variable "subnet_ids" {
  type = list(string)
}

provider "aws" {
  region = var.region
}

provider "eks" {
  region = var.region # and the same profile or assume_role as provider "aws"
}

data "aws_partition" "this" {}

data "aws_eks_cluster" "this" {
  name = var.cluster_name
}

data "eks_cluster_ready" "this" {
  name = var.cluster_name
}

resource "aws_iam_role" "nodes" {
  name = "${var.cluster_name}-self-managed"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy_attachment" "nodes" {
  for_each = toset(["AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryReadOnly"])

  role       = aws_iam_role.nodes.name
  policy_arn = "arn:${data.aws_partition.this.partition}:iam::aws:policy/${each.key}"
}

resource "aws_iam_instance_profile" "nodes" {
  name = aws_iam_role.nodes.name
  role = aws_iam_role.nodes.name
}

resource "eks_aws_auth" "nodes" {
  cluster_name = data.eks_cluster_ready.this.name
  cluster_uid  = data.eks_cluster_ready.this.uid

  node_roles = [aws_iam_role.nodes.arn]
}

# For your own rules. The cluster's security group, below, lets the nodes reach the API and each other.
resource "aws_security_group" "nodes" {
  name   = "${var.cluster_name}-self-managed"
  vpc_id = var.vpc_id # not read from the cluster, or the group would be destroyed before it
}

resource "eks_eni_cleanup" "nodes" {
  cluster_name       = var.cluster_name
  security_group_ids = [aws_security_group.nodes.id]
}

data "aws_ssm_parameter" "image" {
  name = "/aws/service/eks/optimized-ami/${data.aws_eks_cluster.this.version}/amazon-linux-2023/x86_64/standard/recommended/image_id"
}

resource "aws_launch_template" "nodes" {
  name_prefix   = "${var.cluster_name}-"
  image_id      = data.aws_ssm_parameter.image.insecure_value
  instance_type = "t3.small" # which an account on the free plan can launch

  vpc_security_group_ids = [
    aws_security_group.nodes.id,
    data.aws_eks_cluster.this.vpc_config[0].cluster_security_group_id,
  ]

  iam_instance_profile {
    arn = aws_iam_instance_profile.nodes.arn
  }

  user_data = base64encode(yamlencode({
    apiVersion = "node.eks.aws/v1alpha1"
    kind       = "NodeConfig"
    spec = {
      cluster = {
        name                 = var.cluster_name
        apiServerEndpoint    = data.eks_cluster_ready.this.endpoint
        certificateAuthority = data.eks_cluster_ready.this.certificate_authority_data
        cidr                 = data.aws_eks_cluster.this.kubernetes_network_config[0].service_ipv4_cidr
      }
    }
  }))
}

resource "aws_autoscaling_group" "nodes" {
  name_prefix         = "${var.cluster_name}-"
  vpc_zone_identifier = var.subnet_ids
  min_size            = 1
  max_size            = 3

  launch_template {
    id      = aws_launch_template.nodes.id
    version = aws_launch_template.nodes.latest_version
  }

  tag {
    key                 = "kubernetes.io/cluster/${var.cluster_name}"
    value               = "owned"
    propagate_at_launch = true
  }

  # The nodes are created after these, and destroyed before them.
  depends_on = [eks_aws_auth.nodes, eks_eni_cleanup.nodes, aws_iam_role_policy_attachment.nodes]
}
