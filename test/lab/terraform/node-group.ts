import {
  bool,
  computed,
  defaulted,
  listOf,
  number,
  oneOf,
  optional,
  type Resource,
  required,
  type State,
  string,
  UNKNOWN,
} from "../../../src/provider/index.ts";
import { UserError } from "../../../src/support/user-error.ts";
import { DEFAULT_SUBNET } from "../aws/network.ts";
import { NODE_KINDS, type NodeKind } from "../cluster/node-kinds.ts";
import type { Lab } from "../lab.ts";

const schema = {
  cluster_name: required(string, "The cluster to join."),
  region: optional(string, "Default: the lab's."),
  node_role: required(string, "ARN of the nodes' role, which is created if the lab lacks it."),
  name: optional(string, "Default: a new one for each group, so that create_before_destroy works."),
  managed: defaulted(bool, true, "Whether EKS lists the group and maps its role."),
  kind: defaulted(
    oneOf(...Object.keys(NODE_KINDS)),
    "linux",
    'A managed group of kind "fargate" is a Fargate profile.',
  ),
  size: defaulted(number, 1, "Number of nodes."),
  leave_ms: defaulted(number, 0, "How long each node takes to leave."),
  async_delete: defaulted(bool, false, "Whether delete returns while the nodes are still leaving."),
  security_group_ids: optional(listOf(string), "Groups in which each node leaks a CNI interface as it leaves."),
  vpc_security_group_ids: optional(
    listOf(string),
    "Groups that the nodes hold while they run, as by a launch template.",
  ),
  waits_for_mapping: defaulted(bool, false, "Whether it is created while unmapped, as an Auto Scaling group is."),
  id: computed(string, "The group's name."),
};

export const labNodeGroup: Resource<typeof schema, Lab> = {
  name: "lab_node_group",
  description: "Stands in for aws_eks_node_group, aws_eks_fargate_profile or an Auto Scaling group.",
  version: 0,
  schema,
  replaceOn: ["cluster_name", "region", "node_role", "name", "managed", "kind"],

  plan: (config, prior) => ({ ...config, id: prior?.state.id ?? UNKNOWN }),

  async apply(config, prior, { client: lab }) {
    const existing = prior && groupOf(lab, prior.state);
    if (existing) {
      existing.leaveMs = config.leave_ms;
      if (!(await existing.resize(config.size))) throw stuck(config.node_role);
      return { state: { ...config, id: existing.name } };
    }

    const cluster = clusterOf(lab, config);
    if (cluster?.status !== "ACTIVE" && cluster?.status !== "UPDATING") {
      throw new UserError("Cluster is not ACTIVE", { reason: `It is ${cluster?.status ?? "absent"}.` });
    }
    const before = new Set(cluster.nodeGroups.keys());
    const { node_role: role, managed, size, leave_ms: leaveMs } = config;
    try {
      const kind = config.kind as NodeKind;
      const groups = config.vpc_security_group_ids;
      const group = await cluster.addNodeGroup({
        name: config.name ?? undefined,
        role,
        kind,
        managed,
        size,
        leaveMs,
        waitsForMapping: config.waits_for_mapping,
        launch: groups ? { subnetId: DEFAULT_SUBNET, securityGroupIds: [...groups] } : undefined,
      });
      return { state: { ...config, id: group.name } };
    } catch (error) {
      // Terraform gets no state for it, so nothing else would ever delete it.
      for (const [name, { status }] of cluster.nodeGroups) {
        if (status === "CREATE_FAILED" && !before.has(name)) cluster.nodeGroups.delete(name);
      }
      throw new UserError("Nodes cannot join", { reason: (error as Error).message });
    }
  },

  read: (prior, { client: lab }) => (groupOf(lab, prior.state) ? prior : null),

  async delete({ state }, { client: lab }) {
    const group = groupOf(lab, state);
    if (!group) return;
    const instances = group.nodes.flatMap(({ instance }) => instance ?? []);
    const deletion = group.delete().then((gone) => {
      const securityGroupIds = [...(state.security_group_ids ?? [])];
      for (const { id, region } of gone && securityGroupIds.length > 0 ? instances : []) {
        lab.ec2.addCniInterface({
          instanceId: id,
          region,
          clusterName: state.cluster_name ?? "",
          securityGroupIds,
          ageMs: 0,
        });
      }
      return gone;
    });
    if (!state.async_delete && !(await deletion)) throw stuck(group.role.arn);
  },
};

function clusterOf(lab: Lab, { region, cluster_name }: State<typeof schema>) {
  return lab.clusters.find(lab.account, region ?? lab.region, cluster_name ?? "");
}

function groupOf(lab: Lab, state: State<typeof schema>) {
  return clusterOf(lab, state)?.nodeGroups.get(state.id ?? "");
}

function stuck(role: string): UserError {
  return new UserError("Nodes cannot leave", { reason: `${role} lost its mapping while they still ran.` });
}
