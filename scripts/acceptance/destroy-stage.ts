import { setTimeout as sleep } from "node:timers/promises";
import type { V1Service } from "@kubernetes/client-node";
import { listInstances } from "../../src/aws/ec2.ts";
import { messageOf } from "./errors.ts";
import { listInVpc, listRemains } from "./inventory.ts";
import { Kubernetes } from "./kubernetes.ts";
import { describeSweep, describeUnmanaged } from "./questions/leftovers.ts";
import { roleArn, type Suite, until, whileSampling } from "./suite.ts";
import type { Listener } from "./terraform.ts";

const SERVICES = "/api/v1/namespaces/default/services";
const ANNOTATION = "service.beta.kubernetes.io/aws-load-balancer";
const FINALIZER_WAIT = "eks_finalizer_wait.this";

export async function destroy(suite: Suite): Promise<void> {
  const { aws, name, results, terraform } = suite;
  const vpcId = terraform.vpcId ?? "";
  const kubernetes = await Kubernetes.open(suite);
  await abandonLoadBalancers(suite, kubernetes, vpcId);
  await results.ask("leftovers", async () => describeUnmanaged(await listInVpc(aws, vpcId)));
  const finalizer = await holdFinalizer(suite, kubernetes);
  const mapping = watchNodeMapping(suite, kubernetes, vpcId);
  await mapping.sample();
  suite.interrupt.throwIfAborted();

  const outcome = await whileSampling(suite.timing.pollMs, mapping.sample, () =>
    terraform.destroy([], finalizer.listener),
  );

  results.check("outlasts", mapping.problem());
  results.check("finalized", await finalizer.problem());
  results.check("destroyed", outcome.failure);
  const remains = await listRemains(aws, name, vpcId);
  results.check("clean", remains.length > 0 && `These were left: ${remains.join(", ")}.`);
  await results.ask("leftovers", () => describeSweep(outcome.diagnostics, remains));
}

/** The service controller in EKS's control plane makes these, so nothing has to be installed. Both are internal. */
async function abandonLoadBalancers(suite: Suite, kubernetes: Kubernetes, vpcId: string): Promise<void> {
  const internal = { [`${ANNOTATION}-internal`]: "true" };
  const services = { classic: internal, network: { ...internal, [`${ANNOTATION}-type`]: "nlb" } };
  for (const [name, annotations] of Object.entries(services)) {
    await kubernetes.must("POST", SERVICES, {
      metadata: { name, annotations },
      spec: { type: "LoadBalancer", ports: [{ port: 80 }] },
    });
  }
  const haveAppeared = await until(suite, async () => {
    const kinds = (await listInVpc(suite.aws, vpcId)).map(({ kind }) => kind);
    return ["classic load balancer", "load balancer", "target group"].every((kind) => kinds.includes(kind));
  });
  suite.results.check("abandoned", !haveAppeared && "The two Services did not both get a load balancer.");
}

/** Plays a load balancer controller that is slow to finish with a deleted Service. */
async function holdFinalizer(
  suite: Suite,
  kubernetes: Kubernetes,
): Promise<{ listener: Listener; problem(): Promise<string | false> }> {
  const path = `${SERVICES}/held`;
  const metadata = { name: "held", finalizers: ["service.k8s.aws/resources"] };
  await kubernetes.must("POST", SERVICES, { metadata, spec: { clusterIP: "None" } });
  await kubernetes.must("DELETE", path);

  let isHeld = true;
  let hasEnded = false;
  let endedEarly = false;
  let released: Promise<string | false> = Promise.resolve(false);
  async function release(): Promise<false> {
    await sleep(2 * suite.timing.settleMs);
    await kubernetes.edit<V1Service>(path, (service) => {
      isHeld = false;
      return { ...service, metadata: { ...service.metadata, finalizers: [] } };
    });
    return false;
  }
  return {
    listener(type, address) {
      if (address !== FINALIZER_WAIT) return;
      if (type === "apply_start") released = release().catch(messageOf);
      else [hasEnded, endedEarly] = [true, isHeld];
    },
    async problem() {
      const failure = await released;
      return endedEarly ? "It ended while the finalizer was there." : failure || (!hasEnded && "It did not end.");
    },
  };
}

function watchNodeMapping(
  suite: Suite,
  kubernetes: Kubernetes,
  vpcId: string,
): { sample(): Promise<void>; problem(): string | undefined } {
  let problem: string | undefined;
  return {
    // The mapping is read first, so an instance that runs afterwards did run without it.
    async sample() {
      if ((await kubernetes.roleEntries()).some(({ rolearn }) => rolearn === roleArn(suite, "nodes"))) return;
      const running = await listInstances(suite.aws, { "vpc-id": [vpcId], "instance-state-name": ["running"] });
      if (running.length > 0) problem = "The mapping was gone while the node's instance was running.";
    },
    problem: () => problem,
  };
}
