# A cluster whose endpoint is private, reached through a tunnel that you open first:
#
#   ssh -N -L 8443:ENDPOINT_HOST:443 BASTION
#
# For a SOCKS proxy (ssh -N -D 1080 BASTION), replace `host` and `tls_server_name` in the provider "eks"
# block with proxy_url = "socks5://127.0.0.1:1080". That also suits a cluster that does not exist yet.

terraform {
  required_version = ">= 1.10" # for the ephemeral resource; OpenTofu needs 1.11

  required_providers {
    eks        = { source = "terraform.local/local/eks" }
    kubernetes = { source = "hashicorp/kubernetes", version = "~> 3.0" }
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

variable "endpoint_host" {
  description = "The cluster's endpoint without https://, which is the name in its certificate."
  type        = string
}

variable "tunnel" {
  type    = string
  default = "https://127.0.0.1:8443"
}

variable "viewer_role_arn" {
  description = "A role to give read-only access."
  type        = string
}

provider "eks" {
  region = var.region

  kubernetes {
    cluster_name    = var.cluster_name
    host            = var.tunnel
    tls_server_name = var.endpoint_host
  }
}

resource "eks_aws_auth" "this" {
  cluster_name = var.cluster_name

  roles = {
    viewers = { rolearn = var.viewer_role_arn, username = "viewer:{{SessionName}}", groups = ["viewers"] }
  }
}

ephemeral "eks_cluster_auth" "this" {
  name = var.cluster_name
}

provider "kubernetes" {
  host                   = ephemeral.eks_cluster_auth.this.host
  cluster_ca_certificate = ephemeral.eks_cluster_auth.this.cluster_ca_certificate
  tls_server_name        = ephemeral.eks_cluster_auth.this.tls_server_name
  proxy_url              = ephemeral.eks_cluster_auth.this.proxy_url

  exec {
    api_version = ephemeral.eks_cluster_auth.this.exec.api_version
    command     = ephemeral.eks_cluster_auth.this.exec.command
    args        = ephemeral.eks_cluster_auth.this.exec.args
    env         = ephemeral.eks_cluster_auth.this.exec.env
  }
}

resource "kubernetes_cluster_role_binding_v1" "viewers" {
  metadata {
    name = "viewers"
  }

  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "ClusterRole"
    name      = "view"
  }

  subject {
    kind = "Group"
    name = "viewers"
  }
}
