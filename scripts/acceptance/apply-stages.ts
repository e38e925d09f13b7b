import { describeCluster } from "../../src/aws/eks.ts";
import { messageOf } from "./errors.ts";
import { Kubernetes, statusOf } from "./kubernetes.ts";
import { markAwsAuth, whetherMarkSurvived } from "./questions/annotation.ts";
import { tryCreatorMappings } from "./questions/creator.ts";
import { tryFargatePod } from "./questions/fargate.ts";
import { PolicyTimer } from "./questions/policy.ts";
import { tryAnonymousReadyz } from "./questions/readyz.ts";
import { tryWebhook } from "./questions/webhook.ts";
import { type CheckId, UNFINISHED } from "./results.ts";
import { roleArn, type Suite, until, whileSampling } from "./suite.ts";
import type { Listener, Outcome, Stage } from "./terraform.ts";

const READY = "data.eks_cluster_ready.this";

export async function create(suite: Suite): Promise<void> {
  const { results } = suite;
  await applyNewCluster(suite, "create", "created");
  const kubernetes = await Kubernetes.open(suite);
  results.check("real", ...(await missingContents(suite, kubernetes)));
  results.check("raced", ...(await unmapped(suite, kubernetes, ["admin", "dropped", "nodes", "team", "racing"])));

  await results.ask("readyz", async () => ({
    ...(await tryAnonymousReadyz(suite, kubernetes)),
    unsettled: UNFINISHED,
  }));
  await results.ask("webhook", () => tryWebhook(suite, kubernetes));
  await results.ask("creator", () => tryCreatorMappings(suite, kubernetes));
}

export async function change(suite: Suite): Promise<void> {
  const { results } = suite;
  const kubernetes = await Kubernetes.open(suite);
  const byHand = { rolearn: roleArn(suite, "by-hand"), username: "by-hand", groups: ["nobody"] };
  await kubernetes.editRoleEntries((entries) => [...entries, byHand]);
  await results.ask("annotation", () => markAwsAuth(kubernetes));

  const { diagnostics } = await apply(suite, "change", "changed");

  const wasRefused = diagnostics.some(
    ({ address, summary }) => address?.includes("stranger") && /^Unauthorized/.test(summary),
  );
  results.check("stranger", !wasRefused && "Its read gave no warning that it is unauthorized.");
  results.check(
    "changed",
    ...(await unmapped(suite, kubernetes, ["added"])),
    (await unmapped(suite, kubernetes, ["dropped"])).length === 0 && 'The role "dropped" is still mapped.',
  );
  results.check(
    "kept",
    ...(await unmapped(suite, kubernetes, ["admin", "team", "by-hand", "racing", "late", "fargate"])),
  );
  const retained = suite.terraform.state.get("eks_aws_auth.this")?.retained_roles as readonly string[] | null;
  results.check(
    "retained",
    ...(await unmapped(suite, kubernetes, ["nodes"])),
    !retained?.includes(roleArn(suite, "nodes")) && "retained_roles does not list the node's role.",
  );
  await results.ask("annotation", () => whetherMarkSurvived(suite, kubernetes, "added"));
}

export async function shrink(suite: Suite): Promise<void> {
  await apply(suite, "shrink", "changed");
  const kubernetes = await Kubernetes.open(suite);
  suite.results.check("kept", ...(await unmapped(suite, kubernetes, ["admin", "added", "nodes", "team", "by-hand"])));
  await suite.results.ask("annotation", () => whetherMarkSurvived(suite, kubernetes, "removed"));
}

export async function replace(suite: Suite): Promise<void> {
  const { aws, name, results, terraform } = suite;
  const before = await describeCluster(aws, name);
  const timer = new PolicyTimer(suite);
  await whileSampling(
    suite.timing.pollMs,
    () => timer.sample(),
    () => applyNewCluster(suite, "replace", "replaced", timer.listener),
  )
    // A policy that is slow to work is the likeliest reason for this apply to fail.
    .finally(() => results.ask("policy", () => timer.answer()));

  const kubernetes = await Kubernetes.open(suite);
  results.check(
    "refilled",
    (await describeCluster(aws, name))?.endpoint === before?.endpoint && "The cluster is the old one.",
    ...(await unmapped(suite, kubernetes, ["admin", "added", "nodes", "team"])),
    ...(await missingContents(suite, kubernetes)),
  );
  const { failure, changes } = await terraform.plan();
  results.check("converged", failure, ...changes);

  await results.ask("readyz", () => tryAnonymousReadyz(suite, kubernetes));
  await results.ask("fargate", () => tryFargatePod(suite, kubernetes));
}

/** Nothing later can be judged after an apply that failed, so that ends the run. */
async function apply(suite: Suite, stage: Stage, check: CheckId, listener?: Listener): Promise<Outcome> {
  suite.interrupt.throwIfAborted();
  const outcome = await suite.terraform.apply(stage, listener);
  if (outcome.failure) {
    suite.results.check(check, outcome.failure);
    throw new Error(`The apply of the stage "${stage}" failed.`);
  }
  suite.interrupt.throwIfAborted();
  return outcome;
}

/** Sends one request of its own, with no retry, the moment that the provider calls the cluster ready. */
async function applyNewCluster(suite: Suite, stage: Stage, check: CheckId, listener?: Listener): Promise<void> {
  async function probe(): Promise<string | false> {
    const reply = await (await Kubernetes.open(suite)).request("GET", "/api/v1/namespaces/kube-public");
    return reply.status !== 200 && `In the stage "${stage}", the next request got ${statusOf(reply)}.`;
  }
  let probed: Promise<string | false> = Promise.resolve("Terraform did not read it.");
  await apply(suite, stage, check, (type, address) => {
    if (type === "apply_complete" && address === READY) probed = probe().catch(messageOf);
    listener?.(type, address);
  });
  suite.results.check(check);
  suite.results.check("ready", await probed);
}

async function unmapped(suite: Suite, kubernetes: Kubernetes, roles: readonly string[]): Promise<string[]> {
  const mapped = (await until(suite, () => kubernetes.roleEntries())).map(({ rolearn }) => rolearn);
  return roles
    .filter((role) => !mapped.includes(roleArn(suite, role)))
    .map((role) => `The role "${role}" is not in aws-auth.`);
}

async function missingContents(suite: Suite, kubernetes: Kubernetes): Promise<(string | false)[]> {
  const object = await until(suite, () => kubernetes.request("GET", "/api/v1/namespaces/default/configmaps/first"));
  return [
    object.status !== 200 && `Reading the Kubernetes object gave ${statusOf(object)}.`,
    !(await until(suite, () => kubernetes.hasReadyEc2Node())) && "No node became Ready.",
  ];
}
