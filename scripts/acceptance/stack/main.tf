# The throwaway stack. The suite applies it once for each stage, in the order create, change, shrink, replace.

terraform {
  required_providers {
    aws        = { source = "hashicorp/aws" }
    eks        = { source = "terraform.local/local/eks" }
    kubernetes = { source = "hashicorp/kubernetes" }
  }
}

variable "name" { type = string }
variable "account" { type = string }
variable "region" { type = string }
variable "stage" { type = string }

provider "aws" {
  region              = var.region
  allowed_account_ids = [var.account]

  default_tags {
    tags = { "terraform-provider-eks/acceptance" = var.name }
  }
}

provider "eks" {
  region = var.region
}

data "aws_partition" "this" {}
data "aws_caller_identity" "this" {}

data "aws_iam_session_context" "this" {
  arn = data.aws_caller_identity.this.arn
}

locals {
  role_prefix = "arn:${data.aws_partition.this.partition}:iam::${var.account}:role/${var.name}"
  caller      = data.aws_iam_session_context.this.issuer_arn

  node_policies = ["AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryReadOnly"]
  roles = {
    cluster  = { trusts = { Service = "eks.amazonaws.com" }, policies = ["AmazonEKSClusterPolicy"] }
    nodes    = { trusts = { Service = "ec2.amazonaws.com" }, policies = local.node_policies }
    racing   = { trusts = { Service = "ec2.amazonaws.com" }, policies = local.node_policies }
    late     = { trusts = { Service = "ec2.amazonaws.com" }, policies = local.node_policies }
    fargate  = { trusts = { Service = "eks-fargate-pods.amazonaws.com" }, policies = ["AmazonEKSFargatePodExecutionRolePolicy"] }
    admin    = { trusts = { AWS = local.caller }, policies = [] }
    stranger = { trusts = { AWS = local.caller }, policies = [] }
  }
}

resource "aws_iam_role" "this" {
  for_each = local.roles

  name = "${var.name}-${each.key}"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = each.value.trusts }]
  })
}

resource "aws_iam_role_policy_attachment" "this" {
  for_each = merge([
    for role, settings in local.roles : { for policy in settings.policies : "${role} ${policy}" => { role = role, policy = policy } }
  ]...)

  role       = aws_iam_role.this[each.value.role].name
  policy_arn = "arn:${data.aws_partition.this.partition}:iam::aws:policy/${each.value.policy}"
}

# The stranger may find the cluster, so that it is the cluster that refuses it and not IAM.
resource "aws_iam_role_policy" "stranger" {
  role = aws_iam_role.this["stranger"].name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect   = "Allow"
      Action   = "eks:DescribeCluster"
      Resource = "arn:${data.aws_partition.this.partition}:eks:${var.region}:${var.account}:cluster/${var.name}"
    }]
  })
}
