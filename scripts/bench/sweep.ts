import { setTimeout as sleep } from "node:timers/promises";
import { type Lab, provisionInstance, provisionService, provisionStack, type Site } from "../../test/lab/index.ts";
import { FORMS, type Form, inLab, openStack } from "./bed.ts";
import { run, usageOf } from "./measure.ts";
import { byForm, duration, type Line } from "./table.ts";

const LOAD_BALANCERS = 100;
const INSTANCES = 500;
const OTHERS = 2000;
/** How long a destroy must have been only waiting before it is let go. */
const IDLE_MS = 2000;
const HOUR = 3_600_000;

const ENDED_EARLY = "The destroy ended while it still had something to wait for.";
const APPLY = ["apply", "-auto-approve"];
const DESTROY = ["destroy", "-auto-approve"];

function populate(lab: Lab, site: Site, loadBalancers: number, instances: number): void {
  for (let index = 0; index < instances; index++) provisionInstance(lab, site, { nodePool: "app", nodeClass: "app" });
  for (let index = 0; index < loadBalancers; index++) {
    const name = `default/app-${index}`;
    if (index % 10 === 0) provisionService(lab, site, "classic", name);
    else provisionStack(lab, site, index % 2 ? "ingress.k8s.aws" : "service.k8s.aws", name);
  }
}

/** Frees the interfaces of our load balancers all at once, when nothing else of ours can go. Gives the time. */
async function releaseWhenIdle(lab: Lab, ours: readonly string[], destroy: Promise<unknown>): Promise<number> {
  const pause = (ms: number) => Promise.race([sleep(ms), destroy.then(() => Promise.reject(new Error(ENDED_EARLY)))]);
  const isBusy = (since: number): boolean =>
    ours.some((arn) => lab.elb.loadBalancers.has(arn) || lab.elb.targetGroups.has(arn)) ||
    lab.record.of("aws", since).some(({ action }) => /^elasticloadbalancing:|^ec2:(?!Describe)/.test(action));
  let since: number;
  do {
    since = lab.record.mark();
    await pause(IDLE_MS);
  } while (isBusy(since));
  for (const eni of ours.flatMap((id) => lab.ec2.interfaces.get(id) ?? [])) {
    if (!eni.requesterManaged) continue;
    lab.ec2.detach(eni);
    lab.ec2.deleteInterface(eni.id);
  }
  return Date.now();
}

/** Destroys an eks_cluster_cleanup. The other cluster shares the VPC, so only tags tell its things from ours. */
function sweepOnce(form: Form, scale: number): Promise<{ peakMb: number; calls: number; lateMs: number }> {
  return inLab(async (lab) => {
    lab.aws.pageSize = 1000;
    lab.elb.interfacesLingerMs = HOUR;
    const { id: vpcId } = lab.ec2.addVpc();
    const subnetIds = [lab.ec2.addSubnet({ vpcId }).id, lab.ec2.addSubnet({ vpcId }).id];
    const [theirs, ours] = ["demo-2", "demo"].map((clusterName) => {
      const nodeSecurityGroupIds = [lab.ec2.addSecurityGroup(clusterName, { vpcId }).id];
      return { clusterName, vpcId, subnetIds, nodeSecurityGroupIds };
    }) as [Site, Site];
    const stack = await openStack(
      lab,
      form,
      `resource "eks_cluster_cleanup" "this" {\ncluster_name = "demo"\nvpc_id = "${vpcId}"\n}`,
    );
    await run(stack.terraform(...APPLY));
    populate(lab, theirs, OTHERS * scale, OTHERS * scale);
    const spared = lab.inventory().join();
    const before = lab.record.mark();
    populate(lab, ours, LOAD_BALANCERS * scale, INSTANCES * scale);
    const leftovers = lab.record.of("network", before).map(({ id }) => id);

    const since = lab.record.mark();
    const destroy = usageOf(stack.terraform(...DESTROY));
    const released = await releaseWhenIdle(lab, leftovers, destroy);
    const { providerPeakMb: peakMb } = await destroy;
    const lateMs = Date.now() - released;
    if (lab.inventory().join() !== spared) throw new Error("The sweep left something, or deleted another cluster's.");
    return { peakMb, calls: lab.record.of("aws", since).length, lateMs };
  }, "embedded");
}

async function forEachForm<T>(measure: (form: Form) => Promise<T>): Promise<Record<Form, T>> {
  const results = {} as Record<Form, T>;
  for (const form of FORMS) results[form] = await measure(form);
  return results;
}

export async function sweep(): Promise<Line[]> {
  const full = await forEachForm((form) => sweepOnce(form, 1));
  const tenth = await sweepOnce("script", 0.1);
  return [
    {
      measure: `Sweep of ${LOAD_BALANCERS} load balancers and ${INSTANCES} instances, among ${OTHERS.toLocaleString("en")} of each that are another cluster's: peak memory`,
      ...byForm((form) => `${Math.round(full[form].peakMb)} MB`),
    },
    { measure: "The same: calls to AWS", ...byForm((form) => `${full[form].calls}`) },
    { measure: "The same at a tenth of the size: calls to AWS", script: `${tenth.calls}` },
    {
      measure: "End of destroy, after AWS released the sweep's last dependency",
      ...byForm((form) => duration(full[form].lateMs)),
    },
  ];
}
