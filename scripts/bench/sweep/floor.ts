import { totalsOf } from "../../../test/lab/aws/rate-limits.ts";
import type { Lab } from "../../../test/lab/index.ts";
import { type Account, LATENCY_MS } from "./account.ts";

/** Ask EKS, list, read tags, read health, delete a load balancer, and then delete its security group. */
const CALLS_IN_A_ROW = 6;

type Calls = [action: string, count: number, version?: string];

/** The least that any sweep must do: its calls, and the time that the slowest of AWS's buckets takes to admit them. */
export function floorOf(lab: Lab, account: Account): { calls: number; ms: number } {
  const calls = unavoidableCalls(lab, account).flatMap(([action, count, Version]) =>
    Array(count).fill({ action, params: { Version, MaxResults: 1000 } }),
  );
  const waits = totalsOf(calls).map(({ tokens, burst, perSecond }) => (1000 * (tokens - burst)) / perSecond);
  return {
    calls: calls.length,
    ms: Math.max(CALLS_IN_A_ROW * LATENCY_MS + lab.elb.interfacesLingerMs, ...waits),
  };
}

/** ELB has no filters, so every load balancer and target group must be listed, and its tags read. */
function unavoidableCalls({ ec2, elb }: Lab, { leftovers }: Account): Calls[] {
  const ours = (all: { arn: string }[]) => all.filter(({ arn }) => leftovers.has(arn)).length;
  const balancers = [...elb.loadBalancers.values()];
  const classic = balancers.filter(({ type }) => type === "classic");
  const v2 = balancers.filter(({ type }) => type !== "classic");
  const groups = [...elb.targetGroups.values()];
  const leaked = [...ec2.interfaces.values()].filter(
    ({ id, attachment }) => leftovers.has(id) && attachment?.deleteOnTermination === false,
  );
  const inVersion = (version: string, counts: Record<string, number>) =>
    Object.entries(counts).map(([name, count]): Calls => [`elasticloadbalancing:${name}`, Math.ceil(count), version]);
  return [
    ["eks:DescribeCluster", 1],
    ["ec2:DescribeInstances", 1],
    ["ec2:DescribeNetworkInterfaces", 1],
    ["ec2:DescribeSecurityGroups", 1],
    ["ec2:TerminateInstances", 1],
    ["ec2:DeleteNetworkInterface", leaked.length],
    ["ec2:RevokeSecurityGroupIngress", 1],
    ["ec2:DeleteSecurityGroup", [...ec2.securityGroups.keys()].filter((id) => leftovers.has(id)).length],
    ...inVersion("2012-06-01", {
      DescribeLoadBalancers: classic.length / 400,
      DescribeTags: classic.length / 20,
      DeleteLoadBalancer: ours(classic),
    }),
    ...inVersion("2015-12-01", {
      DescribeLoadBalancers: v2.length / 400,
      DescribeTargetGroups: groups.length / 400,
      DescribeTags: (v2.length + groups.length) / 20,
      DescribeTargetHealth: ours(groups),
      DeleteLoadBalancer: ours(v2),
      DeleteTargetGroup: ours(groups),
    }),
  ];
}
