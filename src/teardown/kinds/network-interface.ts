import { DeleteNetworkInterfaceCommand, DescribeNetworkInterfacesCommand } from "@aws-sdk/client-ec2";
import type { HttpResponse } from "@smithy/types";
import { ec2, type Filters, HIDDEN_TOO, type Instance, listInstances, matching } from "../../aws/ec2.ts";
import type { Aws } from "../../aws/index.ts";
import { deletionOf, tagsOf } from "../../aws/replies.ts";
import { MINUTE } from "../../support/duration.ts";
import {
  type AwsResource,
  type Blocker,
  isGoing,
  type LeftoverKind,
  labelOf,
  type Mark,
  spare,
  wait,
} from "../kind.ts";
import { hasMark } from "../ownership.ts";
import { CNI_CLUSTER_TAG, clustersNamedBy, OWNED } from "../tags.ts";
import { instance, isEnding } from "./instance.ts";

export interface NetworkInterface extends AwsResource {
  readonly status: string;
  readonly type: string;
  readonly description: string;
  /** Made or run by an AWS service, which is then the one to delete it. */
  readonly requesterManaged: boolean;
  readonly requesterId?: string;
  readonly subnetId?: string;
  readonly groupIds: readonly string[];
  readonly attachment?: { readonly status: string; readonly instanceId?: string; readonly goesWithInstance?: boolean };
  /** When it was seen so, by AWS's clock. */
  readonly seenAt?: number;
  /** The instances that it names or is attached to, as far as EC2 still lists them. */
  readonly nodes?: readonly Instance[];
  /** Its load balancer has been deleted, and AWS has yet to release it. */
  readonly isLingering?: boolean;
}

/** What is known of the nodes that could be using an interface. */
export interface NodeActivity {
  /** True too of an instance that EC2 no longer lists. */
  isEnding(instanceId: string): boolean;
  /** Some node is attached to the interface's groups. */
  readonly nodesLive: boolean;
  /** The cluster has a node anywhere. A pod's group need hold none, so this counts for an interface that names no node. */
  readonly clusterHasNodes: boolean;
}

export const INSTANCE_TAG = "node.k8s.amazonaws.com/instance_id";
const CREATED_TAG = "node.k8s.amazonaws.com/createdAt";
// The CNI attaches an interface some time after creating it, and by its own rule this long is safe.
const OLD_ENOUGH_MS = 5 * MINUTE;

/** Its reply also tells the time by AWS's clock, since this machine's may be minutes out. */
class DescribeWithDateCommand extends DescribeNetworkInterfacesCommand {
  constructor(input: DescribeNetworkInterfacesCommand["input"]) {
    super(input);
    this.middlewareStack.add(
      (next) => async (args) => {
        const result = await next(args);
        Object.assign(result.output, { date: (result.response as HttpResponse).headers.date });
        return result;
      },
      { step: "build" },
    );
  }
}

const DESCRIBE = ec2("DescribeNetworkInterfaces", DescribeWithDateCommand);
const DELETE = ec2("DeleteNetworkInterface", DeleteNetworkInterfaceCommand);

const describedAs = (text: string, pattern: RegExp): Mark<NetworkInterface>["also"] => ({
  text,
  matches: ({ description, requesterManaged }) => pattern.test(description) && !requesterManaged,
});
export const CNI: Mark<NetworkInterface> = {
  controller: "the VPC CNI",
  clusterTag: CNI_CLUSTER_TAG,
  mayInherit: true,
  tags: { [INSTANCE_TAG]: true },
  also: describedAs("a description that starts `aws-K8S-`", /^aws-K8S-/),
};
/** It makes the trunks and branches that give pods security groups of their own. */
export const RESOURCE_CONTROLLER: Mark<NetworkInterface> = {
  controller: "EKS's VPC resource controller",
  clusterTag: OWNED,
  tags: { "eks:eni:owner": "eks-vpc-resource-controller" },
  also: describedAs("a trunk's or branch's description", /^aws-k8s-(trunk|branch)-eni$/),
};

export const networkInterface: LeftoverKind<NetworkInterface> = {
  name: "network interface",
  order: 40,
  scope: "vpc",
  isVolatile: true,
  marks: [CNI, RESOURCE_CONTROLLER],
  reads: [[DESCRIBE, () => ({ MaxResults: 5 })]],
  changes: [{ calls: [DELETE], on: ["network-interface/*"], takesVpc: true }],

  async list({ aws, target, found, leftovers, wasDeleted }) {
    // Instances come first: one that ends between the two lists then shows its interfaces as loose.
    const [instances, groups] = await Promise.all([found(instance), leftovers("security group")]);
    const lingering = wasDeleted("load balancer").map((id) => `ELB ${id.replace(/^arn:.*?:loadbalancer\//, "")}`);
    const queries: Filters[] = [
      { status: ["available", "detaching"] },
      { "attachment.status": ["detaching"] },
      { "group-id": groups.map(({ id }) => id) },
      { description: lingering },
    ];
    const listed = await listInterfaces(aws, ...queries.map((each) => ({ ...each, "vpc-id": [target.vpcId] })));

    const nodes = new Map<string, Instance>(instances.map((each) => [each.id, each]));
    const named = listed.filter((each) => hasMark(each, CNI)).flatMap(instanceIdsOf);
    const unseen = [...new Set(named.filter((id) => !nodes.has(id)))];
    for (const each of await listInstances(aws, { "instance-id": unseen })) nodes.set(each.id, each);
    return listed.map((each) => ({
      ...withNodes(each, nodes),
      isLingering: lingering.includes(each.description) && each.requesterManaged,
    }));
  },

  overrule(each, { owner }) {
    if (each.isLingering) return wait("has not yet been released by its deleted load balancer");
    const isLoose = each.status === "available";
    if (owner === "unsure" && !isLoose) return { action: "ignore", because: "is in use" };
    return isLoose && isUntraceable(each) ? spare("names no cluster, and neither does its node") : undefined;
  },

  blocker(each, { verdictOn, verdictsOn }) {
    // A branch is attached to no instance, so it is known to be a staying node's only once the others have gone.
    if (each.status === "in-use" && !each.attachment?.instanceId && !verdictsOn(instance).some(isGoing)) {
      const sparedNode = verdictsOn(instance).find(({ action }) => action === "spare");
      if (sparedNode) return spare(`is in use, perhaps on ${labelOf(sparedNode)}`);
    }
    const isLive = (id: string): boolean =>
      !isGoing(verdictOn(instance.name, id)) && !!each.nodes?.some((node) => node.id === id && !isEnding(node));
    return blockerWhileUsed(each, { isEnding: (id) => !isLive(id), nodesLive: false, clusterHasNodes: false });
  },

  delete: ([{ id }], { aws }) => deletionOf(aws.send(DELETE, { NetworkInterfaceId: id })),
  describe: describeInterface,
};

export function listInterfaces(aws: Aws, ...queries: Filters[]): Promise<NetworkInterface[]> {
  return matching(queries, async (input) => {
    const page = await aws.send(DESCRIBE, { ...input, ...HIDDEN_TOO });
    const seenAt = Date.parse((page as { date?: string }).date ?? "") || undefined;
    const interfaces = page.NetworkInterfaces?.map(({ Attachment: attachment, ...found }) => ({
      id: found.NetworkInterfaceId ?? "",
      status: found.Status ?? "",
      type: found.InterfaceType ?? "interface",
      description: found.Description ?? "",
      vpcId: found.VpcId,
      subnetId: found.SubnetId,
      ownerId: found.OwnerId,
      requesterId: found.RequesterId,
      requesterManaged: found.RequesterManaged === true || found.Operator?.Managed === true,
      groupIds: (found.Groups ?? []).map((group) => group.GroupId ?? ""),
      tags: tagsOf(found.TagSet),
      attachment: attachment && {
        status: attachment.Status ?? "",
        instanceId: attachment.InstanceId,
        goesWithInstance: attachment.DeleteOnTermination,
      },
      seenAt,
    }));
    return [interfaces, page.NextToken];
  });
}

export function instanceIdsOf({ tags, attachment }: NetworkInterface): string[] {
  return [tags[INSTANCE_TAG] ?? [], attachment?.instanceId ?? []].flat();
}

export function withNodes(each: NetworkInterface, instances?: ReadonlyMap<string, Instance>): NetworkInterface {
  const ids = instanceIdsOf(each);
  const inheritedClusters = clustersNamedBy(instances?.get(ids[0] ?? "")?.tags);
  return { ...each, nodes: ids.flatMap((id) => instances?.get(id) ?? []), inheritedClusters };
}

/** A controller made it, and nothing says for which cluster. */
export function isUntraceable(each: NetworkInterface): boolean {
  const isNamed = clustersNamedBy(each.tags).length > 0 || !!each.inheritedClusters?.length;
  return !isNamed && networkInterface.marks.some((mark) => hasMark(each, mark));
}

/** The CNI's own rules for when one of its interfaces can no longer be in use. */
export function blockerWhileUsed(each: NetworkInterface, activity: NodeActivity): Blocker | undefined {
  if (each.status !== "available") {
    const { status, instanceId } = each.attachment ?? {};
    const isLeaving =
      each.status === "detaching" ||
      status === "detaching" ||
      status === "detached" ||
      (instanceId ? activity.isEnding(instanceId) : hasMark(each, RESOURCE_CONTROLLER) && !activity.clusterHasNodes);
    return isLeaving ? wait("is still detaching") : { action: "mention", because: describeInterface(each) };
  }
  const ageMs = (each.seenAt ?? Number.NaN) - Date.parse(each.tags[CREATED_TAG] ?? "");
  // Trunks and branches name their node only in recent releases of the controller.
  const nodeId = each.tags[INSTANCE_TAG];
  const hasNoNode = nodeId === undefined ? !activity.clusterHasNodes : !activity.nodesLive && activity.isEnding(nodeId);
  if (ageMs >= OLD_ENOUGH_MS || hasNoNode) return undefined;
  const age = Number.isNaN(ageMs) ? "is of unknown age" : "is not yet five minutes old";
  return spare(`${age}, and a node may be about to attach it`);
}

export function isOfLoadBalancer({ description, type }: NetworkInterface): boolean {
  return description.startsWith("ELB ") || type.endsWith("load_balancer");
}

export function describeInterface(each: NetworkInterface): string {
  const { description, type, attachment, requesterManaged } = each;
  if (isOfLoadBalancer(each)) {
    return `belongs to the load balancer ${JSON.stringify(description.replace(/^ELB /, ""))}; delete its Service or Ingress, or the load balancer itself`;
  }
  const manager = requesterManaged ? ", and is managed by AWS" : "";
  if (attachment?.instanceId) return `is attached to the instance ${attachment.instanceId}${manager}`;
  if (type === "branch") return "is a pod's branch interface";
  return `is not the VPC CNI's to clean up (type ${type}, description ${JSON.stringify(description)})${manager}`;
}
