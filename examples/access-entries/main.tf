# A cluster on its way from aws-auth to access entries. docs/guides/access-entries.md has the steps.

terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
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

variable "cluster_role_arn" {
  type = string
}

variable "vpc_id" {
  type = string
}

variable "subnet_ids" {
  type = list(string)
}

variable "authentication_mode" {
  description = "CONFIG_MAP, then API_AND_CONFIG_MAP, then API. There is no way back."
  type        = string
  default     = "CONFIG_MAP"
}

provider "aws" {
  region = var.region
}

provider "eks" {
  region = var.region # and the same profile or assume_role as provider "aws"
}

# Once the cluster has gone, this deletes what its controllers and its network plugin left in the VPC.
resource "eks_cluster_cleanup" "this" {
  cluster_name = var.cluster_name
  vpc_id       = var.vpc_id
  subnet_ids   = var.subnet_ids
}

resource "aws_eks_cluster" "this" {
  name     = var.cluster_name
  role_arn = var.cluster_role_arn

  vpc_config {
    subnet_ids = eks_cluster_cleanup.this.subnet_ids
  }

  access_config {
    authentication_mode                         = var.authentication_mode
    bootstrap_cluster_creator_admin_permissions = true
  }
}
