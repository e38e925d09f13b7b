import { isUnknown, messageOf, type State } from "../../provider/index.ts";
import { SECOND } from "../../support/duration.ts";
import { lines } from "../../support/lists.ts";
import { labelOf } from "../../teardown/kind.ts";
import { describeVerdict } from "../../teardown/verdicts.ts";
import { isCleanupSkipped } from "../cleanup-override.ts";
import type { EksCall } from "../client.ts";
import { openSweep } from "./open-sweep.ts";
import type { Schema } from "./schema.ts";

const TIMEOUT_MS = 45 * SECOND;

export async function warnOfInventory(state: State<Schema>, call: EksCall): Promise<void> {
  if (isUnknown(call.client.clusters)) return;
  try {
    if (isCleanupSkipped(call)) return;
    const { sweep, label } = await openSweep(state, call, { timeoutMs: TIMEOUT_MS });
    await sweep.preview();
    const going = sweep.remaining.map(labelOf);
    const spared = sweep.verdicts.filter(({ action }) => action === "spare").map(describeVerdict);
    if (going.length + spared.length + sweep.problems.length === 0) return;
    const sections = [
      [`If the ${label} is gone by then, these are deleted, with any more that its controllers make meanwhile:`, going],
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
