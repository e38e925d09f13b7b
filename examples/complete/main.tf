# A cluster, its access, aws-auth, nodes and a Kubernetes object, from plain hashicorp/aws resources.
# Creating it, replacing the cluster and destroying it are one command each.

terraform {
  required_version = ">= 1.10" # for the ephemeral resource; OpenTofu needs 1.11

  required_providers {
    aws        = { source = "hashicorp/aws", version = "~> 6.46" }
    eks        = { source = "terraform.local/local/eks" }
    kubernetes = { source = "hashicorp/kubernetes", version = "~> 3.0" }
  }
}

variable "name" {
  type    = string
  default = "demo"
}

variable "region" {
  description = "Default: that of your environment or profile."
  type        = string
  default     = null
}

variable "vpc_id" {
  type = string
}

variable "subnet_ids" {
  description = "Subnets in at least two availability zones, with a route to the internet."
  type        = list(string)
}

variable "deployer_role_arn" {
  description = "The role that runs `terraform apply`. It becomes cluster administrator."
  type        = string
}

variable "admin_role_arn" {
  description = "A role to make cluster administrator, other than the one that runs Terraform."
  type        = string
}

variable "tags" {
  type    = map(string)
  default = {}
}

provider "aws" {
  region = var.region
}

provider "eks" {
  region = var.region # and the same profile or assume_role as provider "aws"
}

data "aws_partition" "this" {}

# The cluster

resource "aws_iam_role" "cluster" {
  name = "${var.name}-cluster"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "eks.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy_attachment" "cluster" {
  role       = aws_iam_role.cluster.name
  policy_arn = "arn:${data.aws_partition.this.partition}:iam::aws:policy/AmazonEKSClusterPolicy"
}

# Once the cluster has gone, this deletes what its controllers and its network plugin left in the VPC.
resource "eks_cluster_cleanup" "this" {
  cluster_name = var.name
  vpc_id       = var.vpc_id
  subnet_ids   = var.subnet_ids
}

resource "aws_eks_cluster" "this" {
  name     = var.name
  role_arn = aws_iam_role.cluster.arn
  tags     = var.tags

  vpc_config {
    subnet_ids = eks_cluster_cleanup.this.subnet_ids # so that the cleanup is destroyed after the cluster
  }

  upgrade_policy {
    support_type = "STANDARD" # never billed at the rate of extended support
  }

  access_config {
    authentication_mode                         = "API_AND_CONFIG_MAP"
    bootstrap_cluster_creator_admin_permissions = false
  }

  depends_on = [aws_iam_role_policy_attachment.cluster]
}

# Terraform's own access. Whatever lives in the cluster has `replace_triggered_by`, because a cluster
# that is replaced keeps its name, and nothing else would tell Terraform that the contents have gone.

resource "aws_eks_access_entry" "deployer" {
  cluster_name  = aws_eks_cluster.this.name
  principal_arn = var.deployer_role_arn # not the caller's ARN, which is that of whoever made the plan

  lifecycle {
    replace_triggered_by = [aws_eks_cluster.this.endpoint]
  }
}

resource "aws_eks_access_policy_association" "deployer" {
  cluster_name  = aws_eks_access_entry.deployer.cluster_name
  principal_arn = aws_eks_access_entry.deployer.principal_arn
  policy_arn    = "arn:${data.aws_partition.this.partition}:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy"

  access_scope {
    type = "cluster"
  }

  lifecycle {
    replace_triggered_by = [aws_eks_cluster.this.endpoint]
  }
}

# The wait, then aws-auth

data "eks_cluster_ready" "this" {
  name     = aws_eks_cluster.this.name
  endpoint = aws_eks_cluster.this.endpoint # unknown while a cluster is to be created, so the read waits for apply

  # Whatever gives the caller access goes upstream, so that it outlives aws-auth on destroy.
  depends_on = [aws_eks_access_policy_association.deployer]
}

resource "eks_aws_auth" "this" {
  cluster_name = data.eks_cluster_ready.this.name
  cluster_uid  = data.eks_cluster_ready.this.uid

  node_roles = [aws_iam_role.nodes.arn]
  roles = {
    admins = { rolearn = var.admin_role_arn, username = "admin:{{SessionName}}", groups = ["system:masters"] }
  }
}

# The nodes

resource "aws_iam_role" "nodes" {
  name = "${var.name}-nodes"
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

resource "aws_eks_node_group" "this" {
  cluster_name    = eks_aws_auth.this.cluster_name # created after aws-auth, destroyed before it
  node_group_name = "workers"
  node_role_arn   = aws_iam_role.nodes.arn
  subnet_ids      = var.subnet_ids
  instance_types  = ["t3.small"] # which an account on the free plan can launch

  scaling_config {
    desired_size = 1
    min_size     = 1
    max_size     = 2
  }

  depends_on = [aws_iam_role_policy_attachment.nodes]

  lifecycle {
    replace_triggered_by = [aws_eks_cluster.this.endpoint]
  }
}

# Kubernetes

locals {
  # Take the name from the last thing that the Kubernetes objects depend on, or replacing the cluster can
  # fail with a cycle. Keep it in a local, or OpenTofu leaves the provider's host unknown during that plan.
  cluster_name = aws_eks_node_group.this.cluster_name
}

ephemeral "eks_cluster_auth" "this" {
  name = local.cluster_name
}

provider "kubernetes" {
  host                   = ephemeral.eks_cluster_auth.this.host
  cluster_ca_certificate = ephemeral.eks_cluster_auth.this.cluster_ca_certificate

  exec {
    api_version = ephemeral.eks_cluster_auth.this.exec.api_version
    command     = ephemeral.eks_cluster_auth.this.exec.command
    args        = ephemeral.eks_cluster_auth.this.exec.args
    env         = ephemeral.eks_cluster_auth.this.exec.env
  }
}

resource "kubernetes_config_map_v1" "settings" {
  metadata {
    name      = "settings"
    namespace = "default"
  }

  data = { cluster = var.name }

  # A workload should go while its nodes still run.
  depends_on = [aws_eks_node_group.this]

  lifecycle {
    replace_triggered_by = [aws_eks_cluster.this.endpoint]
  }
}
