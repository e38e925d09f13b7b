import { shellQuote } from "../../support/shell.ts";
import { eksModuleOf } from "../edits/known-modules.ts";
import { NODE_ARGUMENTS, nodesAfterAwsAuth } from "../edits/nodes-after-aws-auth.ts";
import { step } from "../edits/steps.ts";
import type { Problem, Rule } from "../finding.ts";
import { goesBefore } from "../graph.ts";
import { nameIn, nodeRoleOf } from "../needs.ts";
import { type Cluster, membersOf, NODE_TYPES } from "../stack.ts";
import { blocksOf, type Instance, indexBy, isObject, type State, text, texts, valuesAt } from "../state.ts";

export const awsAuthGoesEarly: Rule = {
  id: "aws-auth-goes-early",
  *judge({ state, clusters }) {
    for (const cluster of clusters) {
      const owners = [...membersOf(cluster, "eks_aws_auth"), ...cluster.objects.filter(isAwsAuthConfigMap)];
      const ownersByRole = indexBy(owners, rolesIn);
      const ownerToAwait = (nodes: Instance): Instance[] => {
        const mapping = ownersByRole.get(nodeRoleOf(state, nodes) ?? "") ?? [];
        // A mapping stays until its last owner goes.
        const isKept = mapping.some((owner) => goesBefore(nodes, owner) || text(owner, "on_destroy") === "retain");
        return isKept ? [] : mapping.filter((owner) => reliesOn(state, cluster, nodes, owner)).slice(0, 1);
      };
      for (const [owner, nodes] of indexBy(membersOf(cluster, ...NODE_TYPES), ownerToAwait)) {
        yield problem(state, cluster, owner, nodes);
      }
    }
  },
};

/** An access entry overrides aws-auth, and EKS gives managed nodes one where it can. eks_aws_auth still waits for those. */
function reliesOn(state: State, cluster: Cluster, nodes: Instance, owner: Instance): boolean {
  const mode = cluster.resource && text(cluster.resource, "access_config.authentication_mode");
  const role = nodeRoleOf(state, nodes);
  const hasEntry = membersOf(cluster, "aws_eks_access_entry").some(
    (entry) => nameIn(text(entry, "principal_arn") ?? "") === role,
  );
  if (mode === "API" || hasEntry) return false;
  return owner.block.type === "eks_aws_auth" || nodes.block.type === "aws_autoscaling_group" || mode === "CONFIG_MAP";
}

function isAwsAuthConfigMap(object: Instance): boolean {
  return (
    object.block.type.startsWith("kubernetes_config_map") &&
    text(object, "metadata.name") === "aws-auth" &&
    text(object, "metadata.namespace") === "kube-system"
  );
}

function rolesIn(owner: Instance): string[] {
  const arns = [
    ...NODE_ARGUMENTS.flatMap((name) => texts(owner, name)),
    ...valuesAt(owner, "roles")
      .filter(isObject)
      .flatMap(Object.values)
      .flatMap((attributes) => texts({ attributes }, "rolearn")),
    ...(text(owner, "data.mapRoles")?.match(/:role\/[\w+=.@/-]+/g) ?? []),
  ];
  return arns.map(nameIn);
}

function problem(state: State, cluster: Cluster, owner: Instance, nodes: readonly Instance[]): Problem {
  const isOurs = owner.block.type === "eks_aws_auth";
  const moveToUs = step(
    `Hand aws-auth over to eks_aws_auth, as the guide "Coming from other tools" shows, and run check again. This prints the resource:`,
    `terraform-provider-eks export --cluster-name ${shellQuote(cluster.name)}`,
  );
  const consequence = isOurs
    ? "A destroy can reach it while they still run. It then has to wait for them, and leaves the mapping behind if they outlast drain_grace."
    : "A destroy can remove the mapping while they still run, and they then cannot drain or leave.";
  const blocks = blocksOf(nodes);
  const canStay = isOurs || blocks.every((block) => !eksModuleOf(state, block) && !goesBefore(owner, { block }));
  return {
    concerns: [...nodes, owner],
    message: `These nodes do not depend on ${owner.address}, which maps their role. ${consequence}`,
    fix: canStay ? nodesAfterAwsAuth(state, blocks, owner) : [moveToUs],
  };
}
