import { isVisible } from "../ec2/listing.ts";
import { AwsError } from "../errors.ts";
import type { Action, Call } from "../service.ts";
import { dnsName, invalid, named, page, tagList } from "./listing.ts";
import type { LoadBalancer } from "./load-balancing.ts";

function all(call: Call): LoadBalancer[] {
  return [...call.world.elb.loadBalancers.values()].filter((each) => each.type === "classic" && isVisible(call, each));
}

const find = (call: Call, name: string) => all(call).find((each) => each.name === name);

function lookUp(call: Call, name: string = call.params.LoadBalancerName): LoadBalancer {
  const balancer = find(call, name);
  if (!balancer) throw new AwsError(400, "LoadBalancerNotFound", `There is no ACTIVE Load Balancer named '${name}'`);
  return balancer;
}

/** API version 2012-06-01. */
export const classicActions: Record<string, Action> = {
  DescribeLoadBalancers(call) {
    const wanted = named(call, "LoadBalancerNames").map((name) => lookUp(call, name));
    if (wanted.length > 0) return { LoadBalancerDescriptions: wanted.map((each) => describe(call, each)) };
    const { items, NextMarker } = page(call, all(call));
    return { LoadBalancerDescriptions: items.map((each) => describe(call, each)), NextMarker };
  },

  DescribeTags(call) {
    const wanted = named(call, "LoadBalancerNames").map((name) => lookUp(call, name));
    if (wanted.length === 0) throw invalid("LoadBalancerNames must have at least one member");
    return { TagDescriptions: wanted.map(({ name, tags }) => ({ LoadBalancerName: name, Tags: tagList(tags) })) };
  },

  DescribeInstanceHealth: (call) => ({
    InstanceStates: lookUp(call).targets.map((target) => {
      const { State } = call.world.elb.healthOf(target);
      return State === "healthy"
        ? { InstanceId: target.id, State: "InService", ReasonCode: "N/A" }
        : { InstanceId: target.id, State: "OutOfService", ReasonCode: State === "initial" ? "ELB" : "Instance" };
    }),
  }),

  DeleteLoadBalancer(call) {
    const balancer = find(call, call.params.LoadBalancerName);
    if (balancer) call.world.elb.deleteLoadBalancer(balancer);
    return {};
  },
};

function describe({ world }: Call, balancer: LoadBalancer) {
  const { intervalSeconds, unhealthyThreshold } = world.elb.healthCheck;
  return {
    LoadBalancerName: balancer.name,
    DNSName: dnsName(balancer),
    Scheme: balancer.scheme,
    VPCId: balancer.vpcId,
    Subnets: balancer.subnetIds,
    SecurityGroups: balancer.securityGroupIds,
    Instances: balancer.targets.map(({ id }) => ({ InstanceId: id })),
    ListenerDescriptions: [{ Listener: { Protocol: "TCP", LoadBalancerPort: 80, InstancePort: 30080 } }],
    HealthCheck: { Target: "TCP:30080", Interval: intervalSeconds, UnhealthyThreshold: unhealthyThreshold },
    CreatedTime: balancer.createdAt,
  };
}
