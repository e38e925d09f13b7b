import { isVisible } from "../ec2/listing.ts";
import { AwsError } from "../errors.ts";
import type { Action, Call } from "../service.ts";
import { dnsName, invalid, named, page, tagList } from "./listing.ts";
import { isChecked, type LoadBalancer, type Target, type TargetGroup, targetTypeOf } from "./load-balancing.ts";

function balancers({ world }: Call): LoadBalancer[] {
  return [...world.elb.loadBalancers.values()].filter(({ type }) => type !== "classic");
}

function findBalancer(call: Call, arn: string): LoadBalancer | undefined {
  if (!/:loadbalancer\/(app|net)\//.test(arn)) throw invalid(`'${arn}' is not a valid load balancer ARN`);
  const balancer = call.world.elb.loadBalancers.get(arn);
  return isVisible(call, balancer) ? balancer : undefined;
}

function findGroup(call: Call, arn: string): TargetGroup | undefined {
  const group = call.world.elb.targetGroups.get(arn);
  return isVisible(call, group) ? group : undefined;
}

function balancer(call: Call, arn: string = call.params.LoadBalancerArn): LoadBalancer {
  return findBalancer(call, arn) ?? gone("LoadBalancerNotFound", "load balancers");
}

function targetGroup(call: Call, arn: string = call.params.TargetGroupArn): TargetGroup {
  return findGroup(call, arn) ?? gone("TargetGroupNotFound", "target groups");
}

/** It does not say which. */
function gone(code: string, what: string): never {
  throw new AwsError(400, code, `One or more ${what} not found`);
}

/** The load balancers that forward to each target group. */
function forwarders(call: Call): Map<string, string[]> {
  const found = new Map<string, string[]>();
  for (const { arn, targetGroupArns } of balancers(call)) {
    for (const groupArn of targetGroupArns) found.set(groupArn, [...(found.get(groupArn) ?? []), arn]);
  }
  return found;
}

/** API version 2015-12-01. */
export const v2Actions: Record<string, Action> = {
  DescribeLoadBalancers(call) {
    const wanted = named(call, "LoadBalancerArns").map((arn) => balancer(call, arn));
    if (wanted.length > 0) return { LoadBalancers: wanted.map(describeBalancer) };
    const { items, NextMarker } = page(call, balancers(call));
    return { LoadBalancers: items.map(describeBalancer), NextMarker };
  },

  DescribeLoadBalancerAttributes: (call) => ({
    Attributes: tagList({
      "access_logs.s3.enabled": "false",
      "deletion_protection.enabled": String(balancer(call).deletionProtection),
    }),
  }),

  DescribeListeners(call) {
    const { arn, type, targetGroupArns } = balancer(call);
    const Listeners = targetGroupArns.map((TargetGroupArn, index) => ({
      ListenerArn: `${arn.replace(":loadbalancer/", ":listener/")}/${index}`,
      LoadBalancerArn: arn,
      Port: 80 + index,
      Protocol: type === "network" ? "TCP" : "HTTP",
      DefaultActions: [{ Type: "forward", TargetGroupArn }],
    }));
    return { Listeners };
  },

  DescribeTargetGroups(call) {
    const arns = call.params.LoadBalancerArn ? balancer(call).targetGroupArns : named(call, "TargetGroupArns");
    const all =
      call.params.LoadBalancerArn || arns.length > 0
        ? arns.map((arn) => targetGroup(call, arn))
        : [...call.world.elb.targetGroups.values()];
    const { items, NextMarker } = page(call, all);
    const used = forwarders(call);
    const TargetGroups = items.map((group) => ({
      TargetGroupArn: group.arn,
      TargetGroupName: group.name,
      VpcId: targetTypeOf(group) === "lambda" ? undefined : group.vpcId,
      TargetType: targetTypeOf(group),
      HealthCheckEnabled: isChecked(group),
      HealthCheckIntervalSeconds: call.world.elb.healthCheck.intervalSeconds,
      UnhealthyThresholdCount: call.world.elb.healthCheck.unhealthyThreshold,
      LoadBalancerArns: used.get(group.arn) ?? [],
    }));
    return { TargetGroups, NextMarker };
  },

  DescribeTargetHealth(call) {
    const group = targetGroup(call);
    const used = balancers(call).some(({ targetGroupArns }) => targetGroupArns.includes(group.arn));
    const healthOf = (target: Target) =>
      used
        ? call.world.elb.healthOf(isChecked(group) ? target : { health: "unavailable", ...target })
        : { State: "unused", Reason: "Target.NotInUse" };
    const TargetHealthDescriptions = group.targets.map((target) => ({
      Target: { Id: target.id, Port: targetTypeOf(group) === "lambda" ? undefined : 8080 },
      TargetHealth: healthOf(target),
    }));
    return { TargetHealthDescriptions };
  },

  DescribeTags(call) {
    const wanted = named(call, "ResourceArns").map((arn) =>
      (arn.includes(":targetgroup/") ? targetGroup : balancer)(call, arn),
    );
    if (wanted.length === 0) throw invalid("ResourceArns must have at least one member");
    return { TagDescriptions: wanted.map(({ arn, tags }) => ({ ResourceArn: arn, Tags: tagList(tags) })) };
  },

  DeleteLoadBalancer(call) {
    const found = findBalancer(call, call.params.LoadBalancerArn);
    if (found) call.world.elb.deleteLoadBalancer(found);
    return {};
  },

  DeleteTargetGroup(call) {
    const found = findGroup(call, call.params.TargetGroupArn);
    if (found) call.world.elb.deleteTargetGroup(found);
    return {};
  },
};

function describeBalancer(each: LoadBalancer) {
  return {
    LoadBalancerArn: each.arn,
    LoadBalancerName: each.name,
    DNSName: dnsName(each),
    Type: each.type,
    Scheme: each.scheme,
    State: { Code: "active" },
    VpcId: each.vpcId,
    AvailabilityZones: each.subnetIds.map((SubnetId) => ({ SubnetId })),
    SecurityGroups: each.securityGroupIds,
    CreatedTime: each.createdAt,
  };
}
