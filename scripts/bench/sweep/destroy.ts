import { setTimeout as sleep } from "node:timers/promises";
import type { Lab, LabEvent } from "../../../test/lab/index.ts";
import { type Form, openStack } from "../bed.ts";
import { type Launch, run } from "../measure.ts";
import type { Account } from "./account.ts";

/** How long the emptiest of the buckets that a plan draws on takes to fill. */
const REFILL_MS = 5000;

export const isThrottled = ({ error }: LabEvent<"aws">) => error === "Throttling" || error === "RequestLimitExceeded";

/** Plans the destroy of an eks_cluster_cleanup whose cluster has gone, and gives the command that carries it out. */
export async function planDestroy(lab: Lab, form: Form, { site }: Account): Promise<{ apply: Launch; planMs: number }> {
  const cluster = await lab.createCluster("demo", { vpcId: site.vpcId });
  const hcl = `resource "eks_cluster_cleanup" "this" {\ncluster_name = "demo"\nvpc_id = "${site.vpcId}"\n}`;
  const stack = await openStack(lab, form, hcl);
  await run(stack.terraform("apply", "-auto-approve"));
  const { ms: planMs } = await run(stack.terraform("plan", "-destroy", "-out=plan"));
  await cluster.delete();
  await sleep(REFILL_MS);
  const launch = stack.terraform("apply");
  return { apply: { ...launch, args: [...launch.args, "plan"] }, planMs };
}
