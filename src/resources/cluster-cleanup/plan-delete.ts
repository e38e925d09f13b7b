import { isUnknown, messageOf, type ResourceInstance } from "../../provider/index.ts";
import { SECOND } from "../../support/duration.ts";
import { lines } from "../../support/lists.ts";
import { labelOf } from "../../teardown/kind.ts";
import { describeVerdict } from "../../teardown/verdicts.ts";
import { isCleanupSkipped } from "../cleanup-override.ts";
import type { EksCall } from "../client.ts";
import { openSweep } from "./open-sweep.ts";
import type { Schema } from "./schema.ts";
import { noVpcWarning } from "./warnings.ts";

const TIMEOUT_MS = 45 * SECOND;

export async function warnOfInventory(prior: ResourceInstance<Schema>, call: EksCall): Promise<void> {
  const { state } = prior;
  if (isUnknown(call.client.clusters)) return;
  try {
    if (isCleanupSkipped(call)) return;
    const { sweep, label } = await openSweep(prior, call, { timeoutMs: TIMEOUT_MS });
    if (!(await sweep.preview())) return call.warn(noVpcWarning(state));
    const going = sweep.remaining.map(labelOf);
    const spared = sweep.verdicts.filter(({ action }) => action === "spare").map(describeVerdict);
    const alive = sweep.signsOfLife.map(labelOf);
    if (going.length + spared.length + alive.length + sweep.problems.length === 0) return;
    const sections = [
      [`If the ${label} is gone by then, these are deleted, with any more that its controllers make meanwhile:`, going],
      ["But EKS was never seen to have that cluster, so nothing is deleted while these run under its name:", alive],
      ["These stay:", spared],
      ["The list is not complete:", sweep.problems],
    ] as const;
    const paragraphs = sections.flatMap(([heading, items]) => (items.length > 0 ? [heading, lines(items)] : []));
    const command = `terraform-provider-eks cleanup --cluster-name ${state.cluster_name} --vpc-id ${state.vpc_id} --region ${state.region}`;
    call.warn({
      summary: "Destroying this cleans up after the cluster",
      detail: [
        ...paragraphs,
        "While the cluster exists, nothing is deleted. For the whole list, with reasons, run:",
        lines([command]),
      ].join("\n\n"),
    });
  } catch (thrown) {
    call.signal.throwIfAborted();
    const { summary, detail } = messageOf(thrown);
    call.warn({ summary: "Could not list what the cleanup would delete", detail: `${summary}. ${detail}` });
  }
}
