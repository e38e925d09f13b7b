import { symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { eksBehaviour } from "../../test/lab/aws/eks-behaviour.ts";
import { type Cluster, Lab } from "../../test/lab/index.ts";
import type { Command } from "../../test/support/command.ts";
import { filesUnder } from "../../test/support/files.ts";
import { serveAws } from "../../test/support/running-aws.ts";
import { Sandbox } from "../../test/support/sandbox.ts";
import { ROOT } from "../build/project.ts";
import { program } from "../setup.mjs";
import { onInterrupt } from "./interrupts.ts";
import { ON_LAB_VARIABLE } from "./suite.ts";
import { LAB_PROVIDERS_VARIABLE } from "./terraform.ts";

/** The suite runs as it would on AWS, in a process that has the lab's keys and address and nothing of this machine's. */
export async function runOnLab(output: string): Promise<number> {
  const lab = await Lab.start();
  try {
    const sandbox = await prepareLab(lab);
    console.log("This runs on the lab, a local EKS. Nothing goes to AWS.\n");
    const suite = startSuite(sandbox, [
      `--account=${lab.account}`,
      `--region=${lab.region}`,
      `--output=${output}`,
      "--yes",
    ]);
    suite.onOutput((chunk) => process.stdout.write(chunk));
    onInterrupt(() => suite.interrupt());
    const { code } = await suite.result;
    const left = leftInLab(lab);
    console.log(left.length > 0 ? `The lab still holds: ${left.join(", ")}` : "The lab's own records agree.");
    return left.length > 0 ? 1 : (code ?? 1);
  } finally {
    await lab.close();
  }
}

export async function prepareLab(lab: Lab): Promise<Sandbox> {
  if (lab.backend !== "real")
    throw new Error("The suite needs the real kube-apiserver. Run `node scripts/setup.mjs lab`.");
  Object.assign(eksBehaviour(lab), { leaksInterfaces: true, leaveMs: 1000 });
  lab.aws.pageSize = 10;
  lab.ec2.freePlan = true;
  lab.onCluster((cluster) => furnish(lab, cluster));
  const sandbox = await Sandbox.open(lab);
  // The second and third take the pauses out of hashicorp/aws's waiters.
  Object.assign(sandbox.env, { [ON_LAB_VARIABLE]: "1", VCR_MODE: "REPLAY_ONLY", VCR_PATH: sandbox.root });
  const stack = Object.values(filesUnder(join(ROOT, "scripts/acceptance/stack"))).join();
  sandbox.env[LAB_PROVIDERS_VARIABLE] = await serveAws(sandbox, stack);
  symlinkSync(await program("terraform"), join(sandbox.root, "bin/terraform"));
  await Promise.all([program("provider-aws"), program("provider-kubernetes")]);
  return sandbox;
}

export function startSuite(sandbox: Sandbox, args: readonly string[]): Command {
  const loader = createRequire(import.meta.url).resolve("tsx");
  return sandbox.spawn(process.execPath, ["--import", loader, join(ROOT, "scripts/acceptance.ts"), ...args]);
}

/** From the lab's own records, which do not depend on the suite's search. */
export function leftInLab(lab: Lab): string[] {
  const roles = lab.iam.roles(lab.account).filter((role) => role !== lab.deployer);
  return [
    ...lab.inventory(),
    ...[...lab.clusters.living(lab.account, lab.region), ...roles, ...lab.iam.profiles].map(({ arn }) => arn),
  ];
}

/** What a new EKS cluster has: a late endpoint, CoreDNS, a default service account and a service controller. */
async function furnish(lab: Lab, cluster: Cluster): Promise<void> {
  const labels = { app: "coredns" };
  const template = { metadata: { labels }, spec: { containers: [{ name: "coredns", image: "coredns" }] } };
  const deployment = { metadata: { name: "coredns" }, spec: { selector: { matchLabels: labels }, template } };
  await cluster.admin("POST", "/apis/apps/v1/namespaces/kube-system/deployments", deployment);
  await cluster.admin("POST", "/api/v1/namespaces/default/serviceaccounts", { metadata: { name: "default" } });
  // Only the second cluster gets Services.
  if (cluster.authenticationMode !== "CONFIG_MAP") {
    const { karpenter, loadBalancer, ebs } = await lab.startControllers(cluster);
    for (const controller of [karpenter, loadBalancer, ebs]) controller.stop();
  }
  void cluster.door.play(["reset", 1500], ["boot-unready", 1500]);
}
