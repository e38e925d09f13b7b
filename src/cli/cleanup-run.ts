import { setMaxListeners } from "node:events";
import { accountOf } from "../aws/arn.ts";
import { AwsOperation } from "../cluster/aws-operation.ts";
import { messageOf } from "../provider/index.ts";
import { millisecondsOf } from "../resources/arguments.ts";
import { UserError } from "../support/user-error.ts";
import type { Verdict } from "../teardown/kind.ts";
import { Sweep, type SweepOptions } from "../teardown/live/sweep.ts";
import { stillDeletingError, unfinishedError, withRemaining } from "../teardown/live/sweep-messages.ts";
import { type CleanupReport, labelOf, listsOf, reportAsText } from "./cleanup-report.ts";
import { type IdentityOptions, openCluster } from "./cluster-options.ts";

export interface CleanupOptions extends IdentityOptions {
  readonly clusterName: string;
  readonly vpcId: string;
  readonly delete?: boolean;
  readonly json?: boolean;
  readonly timeout?: string;
}

const timeoutName = "--timeout";

/** Progress goes to standard error, and the report to standard output, also after a failure or Ctrl-C. */
export async function runCleanup(options: CleanupOptions): Promise<void> {
  const { clusterName, vpcId } = options;
  const interrupt = new AbortController();
  const { signal } = interrupt;
  setMaxListeners(0, signal);
  process.once("SIGINT", () => interrupt.abort(new UserError("Interrupted", "Run the command again to go on.")));
  const known: { region?: string; account?: string; clusterStatus?: string } = {};
  let sweep: Sweep | undefined;
  let failure: unknown;

  async function work(): Promise<void> {
    const cluster = await openCluster(clusterName, options);
    known.region = cluster.region;
    const timeoutMs = millisecondsOf(options.timeout ?? (options.delete ? "30m" : "2m"));
    const operation = new AwsOperation(cluster, { signal, timeoutMs, timeoutName });
    known.account = accountOf(await operation.runInAws((aws) => aws.getCallerArn()));
    const noVpc = new UserError(
      "VPC not found",
      `Account ${known.account} has no VPC ${vpcId} in ${cluster.region}, so nothing was deleted. Check --vpc-id, --region and the credentials.`,
    );
    known.clusterStatus = (await operation.findCluster())?.status ?? "GONE";
    sweep = new Sweep(operation, { vpcId, account: known.account, ...(options.delete && progress()) });
    if (!options.delete) {
      if (!(await sweep.preview())) throw noVpc;
      return;
    }
    if (known.clusterStatus === "DELETING") console.error(`Waiting for the ${cluster.label} to go`);
    const running = sweep;
    const outcome = await running.run().catch((thrown: unknown) => Promise.reject(withRemaining(thrown, running)));
    if (outcome === "cluster-deleting") throw stillDeletingError(cluster.label, timeoutName);
    if (outcome === "cluster-exists") {
      known.clusterStatus = (await operation.findCluster())?.status;
      throw new UserError(
        "The cluster exists",
        `The ${cluster.label} exists, and its controllers may be using these resources, so nothing ${sweep.deleted.length > 0 ? "more " : ""}was deleted. Delete the cluster first.`,
      );
    }
    known.clusterStatus = "GONE";
    if (outcome === "no-vpc") throw noVpc;
    if (outcome === "unfinished") throw unfinishedError(sweep, timeoutName);
  }

  await work().catch((thrown: unknown) => {
    failure = thrown;
  });
  const { summary, detail } = messageOf(failure);
  const report: CleanupReport = {
    cluster_name: clusterName,
    vpc_id: vpcId,
    region: known.region ?? null,
    account_id: known.account ?? null,
    cluster_status: known.clusterStatus ?? null,
    ...listsOf(sweep),
    error: failure ? { summary, detail } : null,
  };
  const text = options.json
    ? `${JSON.stringify(report, undefined, 2)}\n`
    : reportAsText(report, options.delete === true);
  // A failure ends the process at once, which would cut a long report short.
  await new Promise((resolve) => process.stdout.write(text, resolve));
  if (failure) throw failure;
}

function progress(): Pick<SweepOptions, "onDeleted" | "onRemaining"> {
  let last = "";
  return {
    onDeleted: (deleted) => console.error(`Deleted ${labelOf(deleted)}`),
    onRemaining(remaining: readonly Verdict[]) {
      const kinds = remaining.map(({ kind }) => kind.name);
      const counts = [...new Set(kinds)].map((kind) => {
        const count = kinds.filter((each) => each === kind).length;
        return `${count} ${kind}${count === 1 ? "" : "s"}`;
      });
      const line = counts.join(", ");
      if (line && line !== last) console.error(`Still to go: ${line}`);
      last = line;
    },
  };
}
