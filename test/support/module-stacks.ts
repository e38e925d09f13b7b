import { DEFAULT_SUBNET, DEFAULT_VPC } from "../lab/aws/network.ts";
import { awsVersionFor, CHECKOUTS, type EksModule, moduleFiles, withLocalSource } from "./eks-module.ts";
import { guideBlocks } from "./guides.ts";
import { type Cli, Lab, type Result, workspace } from "./index.ts";
import { DEPLOYER } from "./stacks.ts";

export const guide = (heading: string, language?: string) =>
  guideBlocks("terraform-aws-modules-eks", heading, language);

/** The stand-ins for these versions, and the real ones too where there are checkouts. */
export function modules(...majors: EksModule["major"][]): EksModule[] {
  const kinds = CHECKOUTS ? (["stand-in", "real"] as const) : (["stand-in"] as const);
  return kinds.flatMap((kind) => majors.map((major) => ({ kind, major })));
}

/** The module as someone calls it who has never heard of this provider. */
export function moduleCall({ major }: EksModule, inputs = ""): string {
  const prefix = major < 21 ? "cluster_" : "";
  return `
    variable "name" { default = "demo" }
    variable "kubernetes_version" { default = "1.33" }
    variable "team" { default = "a" }
    module "eks" {
      source = "./eks"
      ${prefix}name = var.name
      ${prefix || "kubernetes_"}version = var.kubernetes_version
      ${prefix}endpoint_public_access = true
      ${prefix}addons = { vpc-cni = { before_compute = true }, coredns = {} }
      ${major > 19 ? "enable_cluster_creator_admin_permissions = true" : ""}
      vpc_id     = "${DEFAULT_VPC}"
      subnet_ids = ["${DEFAULT_SUBNET}"]
      tags       = { team = var.team }
      dataplane_wait_duration  = "0s"
      eks_managed_node_groups  = { managed = {} }
      self_managed_node_groups = { workers = { instance_type = "m6i.large", create_access_entry = false } }
      ${inputs}
    }\n`;
}

/** Blocks of a guide as files. What it tells readers to add to their module block goes in as an override. */
export function following(...blocks: string[]): Record<string, string> {
  const isInput = (block) => block.startsWith('module "eks"');
  return {
    "guide.tf": blocks.filter((block) => !isInput(block)).join("\n"),
    "guide_override.tf": blocks
      .filter(isInput)
      .map((block) => block.replace('"30s"', '"0s"'))
      .join("\n"),
  };
}

export const NEW_STACK = [...guide("Wiring"), ...guide("Node roles in a new stack")];

export async function moduleStack(module: EksModule, files, { onTestFinished }, cli?: Cli) {
  const lab = await Lab.start();
  onTestFinished(() => lab.close());
  const own = Object.entries<string>(files).map(([path, text]) => [path, withLocalSource(text)]);
  const all = { ...moduleFiles(module), ...Object.fromEntries(own) };
  return { lab, tf: await workspace(lab, all, { cli, awsVersion: awsVersionFor(module) }) };
}

/** What happened, with each run of like events as one step. Anything that must never happen is a step too. */
export function steps(lab: Lab, since = 0): string[] {
  const all = lab.record.events.slice(since).flatMap((event) => {
    if (event.type === "cluster") return /ACTIVE|DELETING/.test(event.what) ? `cluster ${event.what}` : [];
    if (event.type === "aws-auth") return event.by === DEPLOYER ? "aws-auth" : [];
    if (event.type === "node-group") return /UNAUTHORIZED|FAILED/.test(event.what) ? event.what : "nodes";
    if (event.type === "node") return event.what === "stuck" ? "stuck" : [];
    return event.type === "stranded" ? "stranded" : [];
  });
  return all.filter((step, index) => step !== all[index - 1]);
}

export const CREATION = ["cluster ACTIVE", "aws-auth", "nodes"];
export const DESTRUCTION = ["nodes", "aws-auth", "cluster DELETING"];

/** Without those about deprecated arguments and types, which the module earns from HashiCorp's providers. */
export function warnings({ stdout, stderr }: Result): string[] {
  const summaries = [...`${stdout}\n${stderr}`.matchAll(/^Warning: (.*?)(?: \(id \w+\))?$/gm)].map(
    ([, summary]) => summary,
  );
  return [...new Set(summaries)].filter((summary) => !/deprecated/i.test(summary));
}

/** The ids of the Auto Scaling group and the managed node group. */
export function nodeGroupIds(tf): string[] {
  return Object.entries<{ id: string }>(tf.state())
    .filter(([address]) => /\.(aws_autoscaling_group|aws_eks_node_group|lab_node_group)\./.test(address))
    .map(([, { id }]) => id);
}
