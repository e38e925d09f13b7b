import { isClusterName } from "../../aws/arn.ts";
import { type Filters, hasVpc, listInstances } from "../../aws/ec2.ts";
import type { Aws } from "../../aws/index.ts";
import { listInterfaces } from "../../aws/network-interfaces.ts";
import { describeEach } from "../../aws/paging.ts";
import { AwsOperation } from "../../cluster/aws-operation.ts";
import { Cluster } from "../../cluster/cluster.ts";
import { type Holder, holdersAmong, type Scope } from "../holders.ts";
import type { AwsResource, Found, LeftoverKind } from "../kind.ts";
import { instance } from "../kinds/instance.ts";
import { getInstanceProfileTags, instanceProfile, listInstanceProfiles } from "../kinds/instance-profile.ts";
import { launchTemplate, listLaunchTemplates } from "../kinds/launch-template.ts";
import { listLoadBalancers, loadBalancer } from "../kinds/load-balancer.ts";
import { INSTANCE_TAG, inheritFromEksGroup, networkInterface, withNodes } from "../kinds/network-interface.ts";
import { listSecurityGroups, securityGroup } from "../kinds/security-group.ts";
import { listTargetGroups, targetGroup } from "../kinds/target-group.ts";
import { listVolumes, volume } from "../kinds/volume.ts";
import { type ClusterState, GONE, groupByOwner, type Owner } from "../owners.ts";
import { CLUSTER_TAGS, OWNED } from "../tags.ts";
import { readTagsByArn, withTags } from "./elb.ts";
import { NETWORK_PARTS, SUBNETS } from "./network-parts.ts";
import { causeOf, Requests } from "./requests.ts";

const NAMES_A_CLUSTER: Filters = { "tag-key": CLUSTER_TAGS.map((key) => (key === OWNED ? `${key}*` : key)) };
// Karpenter's older profiles have no path of their own, and are named after the cluster and a hash.
const HASHED_NAME = /_[0-9a-f]{8,}$/;

/** Finds what holds a network or names a cluster, and changes nothing. A search that fails is named, and stops no other. */
export class HolderSearch {
  readonly problems: string[] = [];
  /** Why the first search that a sweep could not do without has failed. */
  failure: unknown;
  readonly clusters = new Map<string, ClusterState>();
  private readonly requests: Requests;

  /** ELB is slow to give tags, so those of the `known` are not read again. */
  constructor(
    private readonly operation: AwsOperation,
    private readonly account: string,
    private readonly known: readonly Found[] = [],
  ) {
    this.requests = new Requests(operation);
  }

  /** The scope's VPC. False if AWS has no such VPC, subnet or group, and undefined if it would not say. */
  async locate({ vpcId = "", subnetId, securityGroupId }: Scope): Promise<string | false | undefined> {
    const aws = this.requests.untilDeadline;
    if (securityGroupId) return (await listSecurityGroups(aws, { "group-id": [securityGroupId] }))[0]?.vpcId ?? false;
    if (!subnetId) return (await hasVpc(aws, vpcId)) && vpcId;
    const [member] = await listInterfaces(aws, { "subnet-id": [subnetId] });
    if (member) return member.vpcId;
    const subnets = await this.attempt(`look for ${subnetId}`, false, (aws) =>
      SUBNETS.list(aws, subnetId, "subnet-id"),
    );
    return subnets && (subnets[0]?.vpcId ?? false);
  }

  /** A subnet or group needs its `vpcId` too. */
  async holders(scope: Scope): Promise<Holder[]> {
    const { vpcId, securityGroupId } = scope;
    const { region } = this.operation.place;
    const query = vpcId ? { "vpc-id": [vpcId] } : NAMES_A_CLUSTER;
    const isWanted = (each: AwsResource): boolean => !vpcId || each.vpcId === vpcId;
    const knownOf = <R extends AwsResource>(kind: LeftoverKind<R>): R[] =>
      this.known.flatMap((each) => (each.kind === kind ? (each.resource as R) : []));
    const search = async <R extends AwsResource>(kind: LeftoverKind<R>, list: (aws: Aws) => Promise<R[]>) => {
      const listed = await this.attempt(`look for ${kind.name}s`, kind.scope === "vpc", list);
      return listed?.map((resource): Found<R> => ({ kind, resource }));
    };

    const instances = search(instance, (aws) => listInstances(aws, query));
    const referred = securityGroupId ? [securityGroupId] : [];
    const groups = search(securityGroup, (aws) =>
      listSecurityGroups(
        aws,
        query,
        { "ip-permission.group-id": referred },
        { "egress.ip-permission.group-id": referred },
      ),
    );
    const found = await Promise.all([
      instances,
      search(loadBalancer, (aws) => listLoadBalancers(aws, isWanted, knownOf(loadBalancer))),
      search(targetGroup, async (aws) =>
        withTags(aws, (await listTargetGroups({ aws })).filter(isWanted), readTagsByArn, knownOf(targetGroup)),
      ),
      search(networkInterface, async (aws) => {
        const listed = await listInterfaces(aws, query, { "tag-key": vpcId ? [] : [INSTANCE_TAG] });
        const nodes = (await instances)?.map(({ resource }) => [resource.id, resource] as const);
        const allGroups = (await groups)?.map(({ resource }) => resource) ?? [];
        const nodesById = new Map(nodes);
        // A node that could not be looked for has not gone.
        return nodes ? listed.map((each) => inheritFromEksGroup(withNodes(each, nodesById), allGroups)) : listed;
      }),
      groups,
      vpcId ? [] : search(launchTemplate, (aws) => listLaunchTemplates(aws, query)),
      vpcId ? [] : search(volume, (aws) => listVolumes(aws, query)),
      vpcId ? [] : search(instanceProfile, (aws) => listProfilesOf(region, aws)),
    ]);
    return holdersAmong(
      found.flatMap((each): Found[] => each ?? []),
      scope,
      { account: this.account, region },
    );
  }

  async networkParts(vpcId: string): Promise<Holder[]> {
    const parts = await describeEach(NETWORK_PARTS, ({ kind, list }) =>
      this.attempt(`look for ${kind}s`, false, (aws) => list(aws, vpcId)),
    );
    return parts.flat();
  }

  /** Asks EKS about each cluster among them, and about any that is `named`. */
  async owners(holders: readonly Holder[], named: readonly string[] = []): Promise<Owner[]> {
    const { place, signal, deadline } = this.operation;
    const names = new Set([...named, ...holders.flatMap(({ clusterName }) => clusterName ?? [])]);
    const unasked = [...names].filter((name) => isClusterName(name) && !this.clusters.has(name));
    await describeEach(unasked, (name) =>
      this.attempt(`ask EKS about the cluster ${JSON.stringify(name)}`, named.includes(name), async () => {
        const cluster = new Cluster(place.dependencies, name, place.region);
        const timeoutMs = deadline - place.dependencies.clock.now();
        this.clusters.set(name, (await new AwsOperation(cluster, { signal, timeoutMs }).findCluster()) ?? GONE);
      }),
    );
    return groupByOwner(holders, this.clusters);
  }

  private async attempt<T>(what: string, isNeeded: boolean, work: (aws: Aws) => Promise<T>): Promise<T | undefined> {
    try {
      return await work(isNeeded ? this.requests.untilDeadline : this.requests.withShortTimeout);
    } catch (thrown) {
      this.problems.push(`could not ${what}: ${causeOf(thrown)}`);
      if (isNeeded) this.failure ??= thrown;
      return undefined;
    }
  }
}

async function listProfilesOf(region: string, aws: Aws) {
  const candidates = (await listInstanceProfiles(aws)).filter(
    ({ id, path }) => path.startsWith(`/karpenter/${region}/`) || HASHED_NAME.test(id),
  );
  return describeEach(candidates, async (each) => {
    const tags = await getInstanceProfileTags(aws, each.id);
    return tags?.["topology.kubernetes.io/region"] === region ? { ...each, tags, region } : undefined;
  });
}
