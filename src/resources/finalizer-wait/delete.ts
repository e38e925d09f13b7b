import { messageOf, type State } from "../../provider/index.ts";
import { lines } from "../../support/lists.ts";
import { likelyCauses } from "../../teardown/finalizers.ts";
import { FinalizerWait } from "../../teardown/live/finalizer-wait.ts";
import { millisecondsOf } from "../arguments.ts";
import { isCleanupSkipped } from "../cleanup-override.ts";
import { clustersOf, type EksCall } from "../client.ts";
import { DEFAULT_TIMEOUT, type Schema } from "./schema.ts";

const CONSEQUENCE =
  "The destroy goes on. Load balancers and instances that are left can hold the VPC; eks_cluster_cleanup or `terraform-provider-eks cleanup` deletes them once the cluster is gone.";

/** Only an interrupt fails it: a wait that blocked a destroy would be worse than none. */
export async function destroy(state: State<Schema>, call: EksCall): Promise<void> {
  const timeout = state.timeouts?.delete ?? DEFAULT_TIMEOUT;
  let wait: FinalizerWait | undefined;
  const warn = (summary: string, cause: string): void => {
    const pending = wait?.pending ?? [];
    const left =
      pending.length > 0 ? ["These were left:", lines(pending.map(({ label, because }) => `${label} ${because}`))] : [];
    call.warn({ summary, detail: [cause, ...likelyCauses(pending), CONSEQUENCE, ...left].join("\n\n") });
  };
  try {
    if (isCleanupSkipped() || !state.cluster_name) return;
    const cluster = await clustersOf(call).cluster(state.cluster_name, state.region);
    wait = new FinalizerWait(cluster, call.signal);
    const outcome = await wait.run({ graceMs: millisecondsOf(state.drain_grace), timeoutMs: millisecondsOf(timeout) });
    const stopped = "Stopped waiting for the controllers";
    if (outcome === "stalled")
      warn(stopped, `Nothing finished in the ${cluster.label} for ${state.drain_grace} (drain_grace).`);
    if (outcome === "timed-out") warn(stopped, `The ${cluster.label} was not done after ${timeout} (timeouts.delete).`);
    if (outcome === "gone")
      warn(
        stopped,
        `The ${cluster.label} is gone or going. If it should be there, check the provider's account and region.`,
      );
    if (wait.unreadable.size > 0) {
      call.warn({
        summary: "Could not wait for every kind of object",
        detail: `The cluster does not let this identity list these kinds. Allow it to list them in all namespaces.\n\n${lines([...wait.unreadable])}`,
      });
    }
  } catch (thrown) {
    call.signal.throwIfAborted();
    const { summary, detail } = messageOf(thrown);
    warn("Could not wait for the controllers", `${summary}. ${detail}`);
  }
}
