import * as classic from "@aws-sdk/client-elastic-load-balancing";
import * as v2 from "@aws-sdk/client-elastic-load-balancing-v2";
import { unlessNotFound } from "../../aws/errors.ts";
import type { Aws } from "../../aws/index.ts";
import { allPages, describeEach } from "../../aws/paging.ts";
import { deletionOf, tagsOf } from "../../aws/replies.ts";
import { formatDuration, MINUTE, SECOND } from "../../support/duration.ts";
import { type AwsResource, isGoing, type LeftoverKind, type Search, spare, UNCHECKED, wait } from "../kind.ts";
import { classicElb, elb, foreignIn, PAGE_SIZE, readTagsByArn, type TagReader, withTags } from "../live/elb.ts";
import { SERVICE_CONTROLLER, STACK_MARKS } from "../marks.ts";
import { instance } from "./instance.ts";
import { type HealthCheck, listTargetGroups } from "./target-group.ts";

/** A target group, or a classic load balancer, which has its targets itself. */
interface Backend {
  readonly id: string;
  readonly healthCheck: HealthCheck;
}

export interface LoadBalancer extends AwsResource {
  readonly isClassic: boolean;
  readonly backends: readonly Backend[];
  /** These two are asked only of what is the cluster's. Nothing is deleted without an answer. */
  readonly isProtected?: boolean;
  readonly passingChecks?: readonly HealthCheck[];
}

const DESCRIBE = elb("DescribeLoadBalancers", v2.DescribeLoadBalancersCommand);
const DESCRIBE_ATTRIBUTES = elb("DescribeLoadBalancerAttributes", v2.DescribeLoadBalancerAttributesCommand);
const DESCRIBE_HEALTH = elb("DescribeTargetHealth", v2.DescribeTargetHealthCommand);
const DELETE = elb("DeleteLoadBalancer", v2.DeleteLoadBalancerCommand);
const DESCRIBE_CLASSIC = classicElb("DescribeLoadBalancers", classic.DescribeLoadBalancersCommand);
const DESCRIBE_CLASSIC_TAGS = classicElb("DescribeTags", classic.DescribeTagsCommand);
const DESCRIBE_CLASSIC_HEALTH = classicElb("DescribeInstanceHealth", classic.DescribeInstanceHealthCommand);
const DELETE_CLASSIC = classicElb("DeleteLoadBalancer", classic.DeleteLoadBalancerCommand);

const OUT_OF_SERVICE = /^(unhealthy|unused|draining)/;
const LONGEST_HEALTH_LAG_MS = 10 * MINUTE;

export const loadBalancer: LeftoverKind<LoadBalancer> = {
  name: "load balancer",
  order: 20,
  scope: "vpc",
  marks: [SERVICE_CONTROLLER, ...STACK_MARKS],
  reads: [
    [DESCRIBE, () => ({ PageSize: 1 })],
    [DESCRIBE_ATTRIBUTES, (arnOf) => ({ LoadBalancerArn: arnOf("loadbalancer/app") })],
    [DESCRIBE_HEALTH, (arnOf) => ({ TargetGroupArn: arnOf("targetgroup") })],
    [DESCRIBE_CLASSIC_HEALTH, () => ({ LoadBalancerName: "no-such-load-balancer" })],
  ],
  changes: [{ calls: [DELETE], on: ["loadbalancer/*"] }],

  async list(search) {
    const listed = await listLoadBalancers(search.aws, ({ vpcId }) => vpcId === search.target.vpcId, foreignIn(search));
    return describeEach(listed, (each) => (search.ownerOf(each) === "cluster" ? inspect(each, search) : each));
  },

  recheck: (balancer, { aws }) => withHealth(balancer, aws),

  blocker({ isProtected, passingChecks }, survey) {
    if (isProtected === undefined || !passingChecks) return UNCHECKED;
    if (isProtected) return spare("has deletion protection");
    if (passingChecks.length === 0) return undefined;
    const lagMs = Math.max(...passingChecks.map(healthLagOf));
    return survey.verdictsOn(instance).some(isGoing) || survey.clearForMs(instance.name) < lagMs
      ? wait(`has healthy targets; it stays if any is healthy ${formatDuration(lagMs)} after the instances have gone`)
      : spare("still has healthy targets, so something else feeds it");
  },

  delete: ([{ id, isClassic }], { aws }) =>
    deletionOf(
      isClassic ? aws.send(DELETE_CLASSIC, { LoadBalancerName: id }) : aws.send(DELETE, { LoadBalancerArn: id }),
    ),
  hiddenHolder: "a VPC endpoint service",
};

/** The region's, of both APIs, with the tags of those that are wanted. */
export async function listLoadBalancers(
  aws: Aws,
  isWanted: (balancer: LoadBalancer) => boolean = () => true,
  known: readonly LoadBalancer[] = [],
): Promise<LoadBalancer[]> {
  const ofClassicApi = allPages<LoadBalancer>(async (Marker) => {
    const page = await aws.send(DESCRIBE_CLASSIC, { Marker, PageSize: PAGE_SIZE });
    const found = page.LoadBalancerDescriptions?.map(({ LoadBalancerName: id = "", HealthCheck: check, ...each }) => {
      const healthCheck = {
        intervalSeconds: check?.Interval,
        unhealthyThreshold: check?.UnhealthyThreshold,
        healthyThreshold: check?.HealthyThreshold,
      };
      return { ...commonTo(each), id, vpcId: each.VPCId, isClassic: true, backends: [{ id, healthCheck }] };
    });
    return [found, page.NextMarker];
  });
  const ofNewerApi = allPages<LoadBalancer>(async (Marker) => {
    const page = await aws.send(DESCRIBE, { Marker, PageSize: PAGE_SIZE });
    const found = page.LoadBalancers?.map(({ LoadBalancerArn: id = "", ...each }) => ({
      ...commonTo(each),
      id,
      vpcId: each.VpcId,
      isClassic: false,
      backends: [],
    }));
    return [found, page.NextMarker];
  });
  const tagged = await Promise.all([
    ofClassicApi.then((all) => withTags(aws, all.filter(isWanted), readTagsByName, known)),
    ofNewerApi.then((all) => withTags(aws, all.filter(isWanted), readTagsByArn, known)),
  ]);
  return tagged.flat();
}

function commonTo(each: { SecurityGroups?: string[]; CreatedTime?: Date }): Omit<AwsResource, "id"> {
  return { tags: {}, groupIds: each.SecurityGroups ?? [], createdAt: each.CreatedTime?.getTime() };
}

const readTagsByName: TagReader = async (aws, LoadBalancerNames) => {
  const { TagDescriptions = [] } = await aws.send(DESCRIBE_CLASSIC_TAGS, { LoadBalancerNames });
  return TagDescriptions.map((each) => [each.LoadBalancerName ?? "", tagsOf(each.Tags)]);
};

/** Undefined if it has gone. ELB enforces the protection, so one answer lasts until it refuses. */
async function inspect(balancer: LoadBalancer, search: Search<LoadBalancer>): Promise<LoadBalancer | undefined> {
  const { id, isClassic } = balancer;
  if (isClassic) return withHealth({ ...balancer, isProtected: false }, search.aws);
  let isProtected = search.previous.get(id)?.isProtected;
  if (isProtected === undefined || search.wasRefused(balancer)) {
    const reply = await unlessNotFound(search.aws.send(DESCRIBE_ATTRIBUTES, { LoadBalancerArn: id }));
    if (!reply) return undefined;
    isProtected = tagsOf(reply.Attributes)["deletion_protection.enabled"] === "true";
  }
  const backends = (await search.shared(listTargetGroups)).filter(({ loadBalancerIds }) =>
    loadBalancerIds.includes(id),
  );
  return withHealth({ ...balancer, isProtected, backends }, search.aws);
}

/** A target that is not checked, or not yet, counts as healthy. */
async function withHealth(balancer: LoadBalancer, aws: Aws): Promise<LoadBalancer> {
  const passingChecks: HealthCheck[] = [];
  for (const { id, healthCheck } of balancer.backends) {
    const isPassing = balancer.isClassic
      ? (await unlessNotFound(aws.send(DESCRIBE_CLASSIC_HEALTH, { LoadBalancerName: id })))?.InstanceStates?.some(
          ({ State }) => State !== "OutOfService",
        )
      : (await unlessNotFound(aws.send(DESCRIBE_HEALTH, { TargetGroupArn: id })))?.TargetHealthDescriptions?.some(
          ({ TargetHealth }) => !OUT_OF_SERVICE.test(TargetHealth?.State ?? ""),
        );
    if (isPassing) passingChecks.push(healthCheck);
  }
  return { ...balancer, passingChecks };
}

/** Twice what the check takes to notice that a target has gone. */
function healthLagOf({ intervalSeconds = 30, unhealthyThreshold = 3 }: HealthCheck): number {
  return Math.min(2 * intervalSeconds * unhealthyThreshold * SECOND, LONGEST_HEALTH_LAG_MS);
}
