import { describe } from "vitest";
import { expectNoFinding, fixAndApply, installAsRemote } from "../support/check/examples.ts";
import { CHECKOUTS, moduleFiles } from "../support/eks-module.ts";
import { providerExecutable, withRealApi } from "../support/index.ts";
import { teardownExample, teardownStack } from "../support/teardown-stack.ts";

const eksCall = (major: number, source: string, vpcId: string, subnets: string) => `
module "eks" {
  source = "${source}"

  ${major < 21 ? "cluster_" : ""}name = var.name
  ${major < 21 ? "cluster_" : "kubernetes_"}version = "1.34"
  ${major < 21 ? "cluster_" : ""}endpoint_public_access = true
  ${major > 19 ? "enable_cluster_creator_admin_permissions = true" : ""}
  ${major < 21 ? "" : "addons = { vpc-cni = { before_compute = true } }"}
  vpc_id     = ${vpcId}
  subnet_ids = ${subnets}

  dataplane_wait_duration  = "0s"
  node_security_group_tags = { "karpenter.sh/discovery" = var.name }
  eks_managed_node_groups  = { main = { instance_types = ["t3.small"] } }
}
`;

const release = (name: string, after: string) => `
resource "helm_release" "${name}" {
  name       = "${name}"
  namespace  = "kube-system"
  chart      = "./${name}-chart"
  wait       = false
  depends_on = [${after}]
}
`;

const root = (cluster: string) => `
terraform {
  required_providers {
    aws  = { source = "hashicorp/aws" }
    helm = { source = "hashicorp/helm" }
  }
}

variable "name" {}
variable "region" {}

provider "aws" {
  region = var.region
}

provider "helm" {
  kubernetes = {
    host                   = ${cluster}.cluster_endpoint
    cluster_ca_certificate = base64decode(${cluster}.cluster_certificate_authority_data)
    exec = {
      api_version = "client.authentication.k8s.io/v1beta1"
      command     = "${providerExecutable()}"
      args        = ["token", "--cluster-name", ${cluster}.cluster_name]
    }
  }
}

module "vpc" {
  source = "./vpc"

  name                = var.name
  azs                 = ["\${var.region}a", "\${var.region}c"]
  private_subnets     = ["10.0.0.0/20", "10.0.16.0/20"]
  public_subnets      = ["10.0.48.0/24", "10.0.49.0/24"]
  enable_nat_gateway  = true
  single_nat_gateway  = true
  private_subnet_tags = { "kubernetes.io/role/internal-elb" = 1, "karpenter.sh/discovery" = var.name }
  public_subnet_tags  = { "kubernetes.io/role/elb" = 1 }
}
${release("karpenter", cluster)}${release("aws-load-balancer-controller", "helm_release.karpenter")}`;

function filesFor(major: 19 | 20 | 21, isWrapped: boolean) {
  const others = Object.entries(teardownExample({ kind: "real", major: major === 21 ? 21 : 20 }));
  const { "lab_override.tf": override, ...eks } = moduleFiles({ kind: "real", major });
  const files = { ...Object.fromEntries(others.filter(([path]) => /^(vpc|.*-chart)\//.test(path))), ...eks };
  const network = ["module.vpc.vpc_id", "module.vpc.private_subnets"] as const;
  if (!isWrapped) {
    return {
      ...files,
      "main.tf": root("module.eks") + eksCall(major, "./eks", ...network),
      "lab_override.tf": override,
    };
  }
  const outputs = ["name", "endpoint", "certificate_authority_data"].map(
    (name) => `output "cluster_${name}" { value = module.eks.cluster_${name} }\n`,
  );
  return {
    ...files,
    "main.tf": `${root("module.platform")}\nmodule "platform" {\n  source = "./platform"\n  name = var.name\n  network = { id = ${network[0]}, subnets = ${network[1]} }\n}\n`,
    "platform/main.tf": `variable "name" {}\nvariable "network" {}\n${eksCall(major, "../eks", "var.network.id", "var.network.subnets")}${outputs.join("")}`,
    "platform/lab_override.tf": override,
  };
}

// They need checkouts of the modules, which CI does not have.
describe.runIf(CHECKOUTS).each([
  [19, false],
  [20, false],
  [21, false],
  [21, true],
] as const)("real module %i, wrapped: %s", (major, isWrapped) => {
  withRealApi("--fix wires it, one destroy leaves nothing, and it applies again", async (context) => {
    const files = filesFor(major, isWrapped);
    const { tf, controllers, makeBusy, before, everything } = await teardownStack(
      { kind: "real", major },
      files,
      context,
    );
    installAsRemote(tf, files);
    await tf.apply();

    await fixAndApply(tf);

    await controllers().loadBalancer.addIngress("web");
    await makeBusy();
    await tf.destroy();
    context.expect(everything()).toEqual(before);
    await tf.apply();
    await expectNoFinding(tf);
  });
});

describe.runIf(CHECKOUTS)("real module 21", () => {
  withRealApi("the first plan of examples/teardown gives no finding", async (context) => {
    const module = { kind: "real", major: 21 } as const;
    const { tf } = await teardownStack(module, teardownExample(module), context);
    const { code, text } = await tf.spawn(providerExecutable(), ["check", (await tf.plan()).file]).result;
    context.expect(code, text).toBe(0);
    // A plan does not know the name of a local chart, so the stand-ins for the controllers count as unknown releases.
    context.expect(text).toContain("goes: workloads, wait, nodes, cluster, cleanup.");
  });
});
