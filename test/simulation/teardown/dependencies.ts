import { toAwsError } from "../../../src/aws/errors.ts";
import { AwsError } from "../../../src/aws/index.ts";
import { requireAwsReply } from "../../../src/aws/replies.ts";
import type { Dependencies } from "../../../src/cluster/dependencies.ts";
import { chargesOf } from "../../lab/aws/rate-limits.ts";
import type { Scheduler } from "../scheduler.ts";
import { type Account, NAME, REGION, type Thing, VPC } from "./account.ts";
import type { Judge } from "./judge.ts";
import * as reply from "./replies.ts";

export interface Process {
  scheduler: Scheduler;
  account: Account;
  judge: Judge;
  /** Whose credentials it has. From any other account than the cluster's, the VPC is shared and the cluster unseen. */
  callerAccount: string;
  isClusterUnseen: boolean;
  /** The chance of each kind of fault on each request. */
  faultRate: number;
  /** The chance that EKS says not-found of a cluster that exists, which it does at most twice in a row. */
  flickerRate: number;
  /** Lists hold more than was asked for, so that nothing but the rules of ownership stands before a deletion. */
  ignoresFilters: boolean;
  denied: string[];
  hanging: string[];
  /** How long AWS takes over each request, as on a slow link. */
  latencyMs: number;
  /** Until when each of these actions is throttled, as when a neighbour has used up its limit. */
  outages: Record<string, number>;
  /** The actions that a proxy answers with its own page. */
  intercepted: string[];
  /** Called before each request takes effect, and after each change. Never resolves once the process has crashed. */
  step(): Promise<void>;
}

const FILTERS: Record<string, (thing: Thing) => unknown> = {
  "vpc-id": ({ vpcId }) => vpcId,
  "instance-id": ({ id }) => id,
  "network-interface-id": ({ id }) => id,
  "launch-template-name": ({ name }) => name,
  "volume-id": ({ id }) => id,
  "tag-key": ({ tags }) => Object.keys(tags).flatMap((key) => [key, key.replace(/[^/]*$/, "*")]),
  "iam-instance-profile.arn": ({ profileArn }) => profileArn?.replace(/.*\//, "*/"),
  "group-id": ({ id, groupIds }) => groupIds ?? id,
  "ip-permission.group-id": (group) => namedBy(group, "ingress"),
  "egress.ip-permission.group-id": (group) => namedBy(group, "egress"),
};

function namedBy({ groupRules }: Thing, direction: string): string[] {
  return groupRules.filter((rule) => rule.direction === direction).map((rule) => rule.referencedGroupId);
}

function matches(thing: Thing, filters: { Name: string; Values: string[] }[]): boolean {
  return filters.every(({ Name, Values }) => {
    const found = Name.startsWith("tag:") ? thing.tags[Name.slice(4)] : FILTERS[Name](thing);
    return Array.isArray(found) ? found.some((value) => Values.includes(value)) : Values.includes(found);
  });
}

const ELB_VERSIONS = { elb: "2012-06-01", elbv2: "2015-12-01" };

/** ELB's pages are as long as is asked. */
function pageOf(things: Thing[], { Marker = "0", PageSize = 400 }, shape: (thing: Thing) => object, key: string) {
  const end = Number(Marker) + PageSize;
  return {
    [key]: things.slice(Number(Marker), end).map(shape),
    NextMarker: end < things.length ? `${end}` : undefined,
  };
}

const notFound = () => new AwsError("not-found", "NotFound");

/** What one provider process sees. Only the calls to AWS and Kubernetes are replaced; all above them is real. */
export function simulatedDependencies(process: Process): Dependencies {
  const { scheduler, account, judge } = process;
  let flickers = 0;

  function fault(name: string, action: string): void {
    if (!scheduler.chance(process.faultRate)) return;
    judge.count(name);
    throw new AwsError("transient", `${action} failed: ${name}`, action);
  }

  function listed(kind: string, Filters = []): Thing[] {
    return account.listed(kind).filter((thing) => process.ignoresFilters || matches(thing, Filters));
  }

  function living(id: string): Thing {
    const thing = account.find(id);
    if (thing.goneAt) throw notFound();
    return thing;
  }

  function inUse(): AwsError {
    judge.count("refusals");
    return new AwsError("other", "DependencyViolation");
  }

  function remove(id: string): void {
    judge.beforeDelete(account.find(id));
    const thing = living(id);
    if (thing.isUndeletable) throw new AwsError("denied", "Deletion failed: UnauthorizedOperation");
    // IAM does not look at who uses a profile.
    const holders =
      thing.kind === "instance profile" ? [] : [...account.usersOf(thing), ...account.groupsNaming(thing)];
    const isBusy = thing.protectedBy || thing.status === "in-use" || scheduler.time < thing.busyUntil;
    if (holders.length > 0 || isBusy) throw inUse();
    account.remove(thing);
    judge.afterDelete(thing);
  }

  const revoke =
    (direction: string) =>
    ({ GroupId, IpPermissions }) => {
      const named = IpPermissions[0].UserIdGroupPairs[0].GroupId;
      judge.beforeRevoke(account.find(GroupId), account.find(named));
      const group = living(GroupId);
      const others = group.groupRules.filter(
        (rule) => rule.referencedGroupId !== named || rule.direction !== direction,
      );
      if (others.length === group.groupRules.length) throw notFound();
      group.groupRules = others;
      judge.count("deleted: rule");
    };
  const balancers = (api: string) => listed("load balancer").filter((each) => each.api === api);

  const reads = {
    "eks DescribeCluster"({ name }) {
      if (account.otherClusters.has(name))
        return { cluster: reply.asCluster({ clusterStatus: "ACTIVE", clusterCreatedAt: 0 }) };
      if (name !== NAME) throw notFound();
      if (!account.clusterStatus || process.isClusterUnseen) throw notFound();
      flickers = flickers < 2 && scheduler.chance(process.flickerRate) ? flickers + 1 : 0;
      if (flickers === 0) return { cluster: reply.asCluster(account) };
      judge.count("false not-founds");
      throw notFound();
    },
    "ec2 DescribeVpcs": () => ({ Vpcs: account.hasVpc ? [{ VpcId: VPC }] : [] }),
    "ec2 DescribeInstances": ({ Filters }) => ({
      Reservations: [{ Instances: listed("instance", Filters).map(reply.asInstance) }],
    }),
    "ec2 DescribeInstanceAttribute": ({ InstanceId, Attribute }) =>
      Attribute === "disableApiStop"
        ? { DisableApiStop: { Value: account.find(InstanceId).protectedBy === "stop" } }
        : { DisableApiTermination: { Value: account.find(InstanceId).protectedBy === "termination" } },
    "ec2 DescribeNetworkInterfaces": ({ Filters }) => ({
      NetworkInterfaces: listed("network interface", Filters).map(reply.asInterface),
    }),
    "ec2 DescribeSecurityGroups": ({ Filters }) => ({
      SecurityGroups: listed("security group", Filters).map(reply.asSecurityGroup),
    }),
    "ec2 DescribeVolumes": ({ Filters }) => ({ Volumes: listed("volume", Filters).map(reply.asVolume) }),
    "ec2 DescribeLaunchTemplates"({ Filters }) {
      const shown = listed("launch template", Filters).filter((each) => !(each.listingsToMiss-- > 0));
      return { LaunchTemplates: shown.map(reply.asLaunchTemplate) };
    },
    "iam ListInstanceProfiles": () => ({ InstanceProfiles: listed("instance profile").map(reply.asInstanceProfile) }),
    "iam ListInstanceProfileTags": ({ InstanceProfileName }) => ({
      Tags: reply.Tags(living(InstanceProfileName).tags),
    }),
    "elb DescribeLoadBalancers": (input) =>
      pageOf(balancers("classic"), input, reply.asClassicBalancer, "LoadBalancerDescriptions"),
    "elbv2 DescribeLoadBalancers": (input) => pageOf(balancers("v2"), input, reply.asBalancer, "LoadBalancers"),
    "elbv2 DescribeTargetGroups"({ LoadBalancerArn, TargetGroupArns, ...input }) {
      const balancer = LoadBalancerArn && living(LoadBalancerArn);
      const groups =
        TargetGroupArns?.map(living) ??
        listed("target group").filter((each) => !balancer || each.loadBalancerIds.includes(balancer.id));
      return pageOf(groups, input, reply.asTargetGroup, "TargetGroups");
    },
    "elb DescribeTags": ({ LoadBalancerNames }) => ({
      TagDescriptions: LoadBalancerNames.map((id) => ({ LoadBalancerName: id, Tags: reply.Tags(living(id).tags) })),
    }),
    "elbv2 DescribeTags": ({ ResourceArns }) => ({
      TagDescriptions: ResourceArns.map((id) => ({ ResourceArn: id, Tags: reply.Tags(living(id).tags) })),
    }),
    "elb DescribeInstanceHealth": ({ LoadBalancerName }) => ({
      InstanceStates: account
        .healthOf(living(LoadBalancerName))
        .map(({ id, state }) => ({ InstanceId: id, State: state === "healthy" ? "InService" : "OutOfService" })),
    }),
    "elbv2 DescribeTargetHealth": ({ TargetGroupArn }) => ({
      TargetHealthDescriptions: account
        .healthOf(living(TargetGroupArn))
        .map(({ id, state }) => ({ Target: { Id: id }, TargetHealth: { State: state } })),
    }),
    "elbv2 DescribeLoadBalancerAttributes": ({ LoadBalancerArn }) => ({
      Attributes: [
        { Key: "deletion_protection.enabled", Value: `${living(LoadBalancerArn).protectedBy === "deletion"}` },
      ],
    }),
  };

  const changes = {
    // A protected instance fails the call, and saves some of the others.
    "ec2 TerminateInstances"({ InstanceIds }) {
      const instances = InstanceIds.map((id) => account.find(id));
      for (const each of instances) judge.beforeDelete(each);
      const isRefused = instances.some(({ protectedBy }) => protectedBy);
      for (const each of instances) {
        if (each.protectedBy || each.healthyUntil || (isRefused && each.id < InstanceIds.at(-1))) continue;
        account.terminate(each);
        judge.afterDelete(each);
      }
      if (isRefused) throw inUse();
    },
    "ec2 RevokeSecurityGroupIngress": revoke("ingress"),
    "ec2 RevokeSecurityGroupEgress": revoke("egress"),
    "ec2 DeleteNetworkInterface": ({ NetworkInterfaceId }) => remove(NetworkInterfaceId),
    "ec2 DeleteSecurityGroup": ({ GroupId }) => remove(GroupId),
    "ec2 DeleteVolume": ({ VolumeId }) => remove(VolumeId),
    "ec2 DeleteLaunchTemplate": ({ LaunchTemplateId }) => remove(LaunchTemplateId),
    "elb DeleteLoadBalancer": ({ LoadBalancerName }) => remove(LoadBalancerName),
    "elbv2 DeleteLoadBalancer": ({ LoadBalancerArn }) => remove(LoadBalancerArn),
    "elbv2 DeleteTargetGroup": ({ TargetGroupArn }) => remove(TargetGroupArn),
    "iam RemoveRoleFromInstanceProfile": () => {},
    "iam DeleteInstanceProfile": ({ InstanceProfileName }) => remove(InstanceProfileName),
  };

  function hang(action: string, signal: AbortSignal): Promise<never> {
    return new Promise((_, reject) => {
      const giveUp = () => reject(new AwsError("transient", `${action} failed: no answer in time`, action));
      if (signal.aborted) giveUp();
      signal.addEventListener("abort", giveUp);
    });
  }

  async function admit(action: string, signal: AbortSignal): Promise<void> {
    await process.step();
    judge.count(action);
    if (process.hanging.includes(action)) await hang(action, signal);
    if (process.latencyMs) await Promise.race([scheduler.sleep(process.latencyMs), hang(action, signal)]);
    if (process.denied.includes(action)) throw new AwsError("denied", `${action} failed: AccessDenied`, action);
    fault("throttling", action);
    if (scheduler.time < process.outages[action])
      throw new AwsError("transient", `${action} failed: Throttling`, action);
  }

  function charge(service: string, action: string): void {
    const charges = chargesOf(action, { Version: ELB_VERSIONS[service], MaxResults: 200 });
    if (account.buckets.take(charges, "", scheduler.time)) return;
    judge.count("calls over a rate limit");
    throw new AwsError("transient", `${action} failed: Throttling`, action);
  }

  /** What the SDK makes of a page that gets past the product's check. */
  function answerInPlaceOfAws(name: string, action: string): object {
    judge.count("false replies");
    try {
      requireAwsReply(`Action=${name}`, Buffer.from(scheduler.pick(["", "<html>Please sign in</html>"])));
      return {};
    } catch (thrown) {
      throw toAwsError(thrown, action);
    }
  }

  const awsUnder = (signal: AbortSignal) => ({
    async getCallerArn() {
      await admit("sts:GetCallerIdentity", signal);
      return `arn:aws:sts::${process.callerAccount}:assumed-role/ci/ci`;
    },
    signClusterToken: async () => ({ token: "token", expiresAt: Infinity }),
    async send({ service, name, action }, input) {
      const key = `${service} ${name}`;
      judge.count("calls");
      await admit(action, signal);
      charge(service, action);
      if (process.intercepted.includes(action)) return answerInPlaceOfAws(name, action);
      if (key in reads) return reads[key](input);
      if (name.startsWith("Describe")) return account.networkParts[name] ?? {};
      changes[key](input);
      await process.step();
      fault("lost replies", action);
      return {};
    },
  });

  /** One PersistentVolume to a page. */
  async function transport({ path }) {
    await process.step();
    const { pathname, searchParams } = new URL(path, "https://demo.invalid");
    const index = Number(searchParams.get("continue"));
    const { persistentVolumes: all } = account;
    const page = {
      items: all.slice(index, index + 1),
      metadata: index + 1 < all.length ? { continue: `${index + 1}` } : {},
    };
    return {
      status: account.refusesListing && pathname.endsWith("/persistentvolumes") ? 403 : 200,
      body: JSON.stringify(page),
    };
  }

  return {
    settings: {},
    environment: {},
    aws: { defaultRegion: async () => REGION, in: (_region, signal) => awsUnder(signal) },
    connect: async () => transport,
    clock: { now: () => scheduler.time + account.clockAheadMs, random: scheduler.random, after: scheduler.after },
    log: () => {},
  };
}
