# Mappings on a cluster that exists already. For one that Terraform creates too, see ../complete.

terraform {
  required_providers {
    eks = { source = "terraform.local/local/eks" }
  }
}

variable "region" {
  description = "Default: that of your environment or profile."
  type        = string
  default     = null
}

variable "cluster_name" {
  type = string
}

variable "admin_role_arn" {
  type = string
}

variable "node_role_arn" {
  type = string
}

provider "eks" {
  region = var.region
}

data "eks_cluster_ready" "this" {
  name = var.cluster_name
}

resource "eks_aws_auth" "this" {
  cluster_name = data.eks_cluster_ready.this.name
  cluster_uid  = data.eks_cluster_ready.this.uid

  node_roles = [var.node_role_arn]
  roles = {
    admins = { rolearn = var.admin_role_arn, username = "admin:{{SessionName}}", groups = ["system:masters"] }
  }
}
