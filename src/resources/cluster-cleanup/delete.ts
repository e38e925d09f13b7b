import type { State } from "../../provider/index.ts";
import { lines } from "../../support/lists.ts";
import { UserError } from "../../support/user-error.ts";
import type { Sweep, SweepOutcome } from "../../teardown/live/sweep.ts";
import { stillDeletingError, unfinishedError, withRemaining } from "../../teardown/live/sweep-messages.ts";
import { describeVerdict } from "../../teardown/verdicts.ts";
import { millisecondsOf } from "../arguments.ts";
import { CLEANUP_VARIABLE, isCleanupSkipped } from "../cleanup-override.ts";
import type { EksCall } from "../client.ts";
import { openSweep } from "./open-sweep.ts";
import { DEFAULT_TIMEOUT, type Schema } from "./schema.ts";

const timeoutName = "timeouts.delete";

export async function destroy(state: State<Schema>, call: EksCall): Promise<void> {
  if (isCleanupSkipped(call)) {
    return call.warn({
      summary: "Nothing was cleaned up",
      detail: `${CLEANUP_VARIABLE}=retain, so whatever the cluster ${JSON.stringify(state.cluster_name)} left in ${state.vpc_id} is still there. \`terraform-provider-eks cleanup\` can delete it later.`,
    });
  }
  try {
    await sweepAndReport(state, call);
  } catch (thrown) {
    if (!(thrown instanceof UserError)) throw thrown;
    const hint = `To destroy this resource without cleaning up, set ${CLEANUP_VARIABLE}=retain.`;
    throw new UserError(thrown.summary, `${thrown.message}\n\n${hint}`, { cause: thrown });
  }
}

async function sweepAndReport(state: State<Schema>, call: EksCall): Promise<void> {
  const timeoutMs = millisecondsOf(state.timeouts?.delete ?? DEFAULT_TIMEOUT);
  const { sweep, label } = await openSweep(state, call, { timeoutMs, timeoutName });
  let outcome: SweepOutcome;
  try {
    outcome = await sweep.run();
  } catch (thrown) {
    throw withRemaining(thrown, sweep);
  } finally {
    report(sweep, label, call);
  }
  switch (outcome) {
    case "cluster-deleting":
      throw stillDeletingError(label, timeoutName);
    case "unfinished":
      throw unfinishedError(sweep, timeoutName);
    case "no-vpc":
      return call.warn({
        summary: "Nothing was cleaned up",
        detail: `Account ${state.account_id} has no VPC ${state.vpc_id} in ${state.region}. If the cluster was somewhere else, run \`terraform-provider-eks cleanup\` there.`,
      });
    case "cluster-exists":
      return call.warn({
        summary: "The cluster exists, so it was not cleaned up",
        detail: `The ${label} exists, so nothing ${sweep.deleted.length > 0 ? "more " : ""}was deleted. That is as it should be when this resource is renamed, replaced or removed. If the cluster was meant to go first, make it depend on this resource, or run \`terraform-provider-eks cleanup\` once it has gone.`,
      });
  }
}

function report({ deleted, verdicts, problems }: Sweep, label: string, call: EksCall): void {
  // This is the only record of what was deleted, so it is never abridged.
  const warn = (summary: string, heading: string, items: readonly string[]): void => {
    if (items.length > 0) call.warn({ summary, detail: `${heading}\n\n${lines(items, items.length)}` });
  };
  warn(
    "Deleted what the cluster left",
    `The ${label} was gone, and had left these:`,
    deleted.map(({ kind, id }) => `${kind} ${id}`).sort(),
  );
  warn(
    "Some of the cluster's leftovers were spared",
    "These may still bill, or hold the VPC. Delete by hand those that you do not need.",
    verdicts.filter(({ action }) => action === "spare").map(describeVerdict),
  );
  warn(
    "The cleanup was not complete",
    "None of this holds the VPC. Once the cause is mended, `terraform-provider-eks cleanup` can finish the work while the VPC exists.",
    problems,
  );
}
