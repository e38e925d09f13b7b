import { DescribeInstanceAttributeCommand, TerminateInstancesCommand } from "@aws-sdk/client-ec2";
import { DESCRIBE_INSTANCES, ec2, type Instance, listInstances } from "../../aws/ec2.ts";
import { unlessNotFound } from "../../aws/errors.ts";
import { describeEach } from "../../aws/paging.ts";
import { deletionOf } from "../../aws/replies.ts";
import { type LeftoverKind, type Search, spare, UNCHECKED, wait } from "../kind.ts";
import { KARPENTER } from "../marks.ts";
import { OWNED } from "../tags.ts";

export interface Node extends Instance {
  /** Asked only of what is the cluster's. Nothing is deleted without an answer. */
  readonly protection?: "none" | "termination" | "stop";
}

const DESCRIBE_ATTRIBUTE = ec2("DescribeInstanceAttribute", DescribeInstanceAttributeCommand);
const TERMINATE = ec2("TerminateInstances", TerminateInstancesCommand);

export const instance: LeftoverKind<Node> = {
  name: "instance",
  order: 10,
  scope: "vpc",
  isVolatile: true,
  endsSlowly: true,
  marks: [KARPENTER],
  reads: [
    [DESCRIBE_INSTANCES, () => ({ MaxResults: 5 })],
    [DESCRIBE_ATTRIBUTE, () => ({ InstanceId: "i-00000000", Attribute: "disableApiTermination" })],
  ],
  changes: [{ calls: [TERMINATE], on: ["instance/*"] }],

  async list(search) {
    const { clusterName, vpcId } = search.target;
    const profiles = await search.leftovers("instance profile");
    const listed = await listInstances(
      search.aws,
      { "tag-key": [OWNED + clusterName], "vpc-id": [vpcId] },
      // The whole ARN has the cluster's name in it twice, and can be longer than a filter may be.
      { "iam-instance-profile.arn": profiles.map(({ id }) => `*/${id}`) },
    );
    return describeEach(listed, async (each) =>
      search.ownerOf(each) === "cluster" && !isEnding(each)
        ? { ...each, protection: await protectionOf(each, search) }
        : each,
    );
  },

  overrule({ state }, { owner }) {
    if (state === "terminated") return { action: "ignore", because: "has been terminated" };
    return state === "shutting-down" && owner !== "other" ? wait("is shutting down") : undefined;
  },

  blocker({ protection }) {
    if (!protection) return UNCHECKED;
    return protection === "none" ? undefined : spare(`has ${protection} protection`);
  },

  batchSize: 100,
  delete: (batch, { aws }) => deletionOf(aws.send(TERMINATE, { InstanceIds: batch.map(({ id }) => id) })),
};

export function isEnding({ state }: Pick<Instance, "state">): boolean {
  return state === "shutting-down" || state === "terminated";
}

/** EC2 enforces both protections, so one answer lasts until it refuses. Stop protection is rare, and asked only then. */
async function protectionOf(node: Node, search: Search<Node>): Promise<Node["protection"]> {
  const known = search.previous.get(node.id)?.protection;
  if (known && (known !== "none" || !search.wasRefused(node))) return known;
  const ask = (Attribute: "disableApiTermination" | "disableApiStop") =>
    unlessNotFound(search.aws.send(DESCRIBE_ATTRIBUTE, { InstanceId: node.id, Attribute }));
  const reply = await ask("disableApiTermination");
  if (!reply) return undefined;
  if (reply.DisableApiTermination?.Value) return "termination";
  return search.wasRefused(node) && (await ask("disableApiStop"))?.DisableApiStop?.Value ? "stop" : "none";
}
