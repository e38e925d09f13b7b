import { type Lab, provisionInstance, provisionService, provisionStack, type Site } from "../../../test/lab/index.ts";

export const LATENCY_MS = 50;

export interface Size {
  loadBalancers: number;
  instances: number;
  /** Of each kind, in another cluster. */
  others: number;
}

export interface Account {
  site: Site;
  /** The ids of what the cluster "demo" left. */
  leftovers: Set<string>;
  /** Throws unless exactly the leftovers have gone. */
  requireSwept(): void;
}

/** The other cluster shares the VPC, so only tags tell its things from ours. */
export function fillAccount(lab: Lab, { loadBalancers, instances, others }: Size): Account {
  Object.assign(lab.aws, { pageSize: 1000, latencyMs: LATENCY_MS });
  const { id: vpcId } = lab.ec2.addVpc();
  const subnetIds = [lab.ec2.addSubnet({ vpcId }).id, lab.ec2.addSubnet({ vpcId }).id];
  const [theirs, ours] = ["demo-2", "demo"].map((clusterName) => {
    const nodeSecurityGroupIds = [lab.ec2.addSecurityGroup(clusterName, { vpcId }).id];
    return { clusterName, vpcId, subnetIds, nodeSecurityGroupIds };
  }) as [Site, Site];
  populate(lab, theirs, others, others);
  const spared = new Set(lab.inventory());
  populate(lab, ours, loadBalancers, instances);
  return {
    site: ours,
    leftovers: new Set(lab.inventory().filter((id) => !spared.has(id))),
    requireSwept() {
      if (lab.inventory().join() !== [...spared].join())
        throw new Error("The sweep left something, or deleted another cluster's.");
    },
  };
}

function populate(lab: Lab, site: Site, loadBalancers: number, instances: number): void {
  for (let index = 0; index < instances; index++) provisionInstance(lab, site, { nodePool: "app", nodeClass: "app" });
  for (let index = 0; index < loadBalancers; index++) {
    const name = `default/app-${index}`;
    if (index % 10 === 0) provisionService(lab, site, "classic", name);
    else provisionStack(lab, site, index % 2 ? "ingress.k8s.aws" : "service.k8s.aws", name);
  }
}
