import { quote, quoteList } from "../../support/hcl.ts";
import { shellQuote } from "../../support/shell.ts";
import { dependOn } from "../edits/depend-on.ts";
import { dataplaneWaitOf, eksModuleOf } from "../edits/known-modules.ts";
import { callOf, setIn, siteOf, step } from "../edits/steps.ts";
import type { Problem, Rule } from "../finding.ts";
import { goesBefore } from "../graph.ts";
import { nameIn, nodeRoleOf } from "../needs.ts";
import { indexOf } from "../read.ts";
import { type Cluster, membersOf, NODE_TYPES } from "../stack.ts";
import { type Block, blocksOf, type Instance, isObject, type State, text, texts, unique, valuesAt } from "../state.ts";

const NODE_ARGUMENTS = ["node_roles", "windows_node_roles", "fargate_roles"];

export const awsAuthGoesEarly: Rule = {
  id: "aws-auth-goes-early",
  *judge({ state, clusters }) {
    for (const cluster of clusters) {
      if (cluster.resource && text(cluster.resource, "access_config.authentication_mode") === "API") continue;
      const withEntry = new Set(
        membersOf(cluster, "aws_eks_access_entry").map((entry) => nameIn(text(entry, "principal_arn") ?? "")),
      );
      const nodes = membersOf(cluster, ...NODE_TYPES).flatMap((instance) => {
        const role = nodeRoleOf(state, instance);
        return role && !withEntry.has(role) ? { instance, role } : [];
      });
      const owners = [...membersOf(cluster, "eks_aws_auth"), ...cluster.objects.filter(isAwsAuthConfigMap)].map(
        (owner) => ({ owner, roles: rolesIn(owner) }),
      );
      // A mapping stays until its last owner goes.
      const early = nodes.flatMap(({ instance, role }) => {
        const mapping = owners.filter(({ roles }) => roles.has(role)).map(({ owner }) => owner);
        const isKept = mapping.some((owner) => goesBefore(instance, owner) || text(owner, "on_destroy") === "retain");
        return isKept ? [] : mapping.slice(0, 1).map((owner) => ({ instance, owner }));
      });
      for (const owner of unique(early.map((each) => each.owner))) {
        yield problem(
          state,
          cluster,
          owner,
          early.filter((each) => each.owner === owner).map(({ instance }) => instance),
        );
      }
    }
  },
};

function isAwsAuthConfigMap(object: Instance): boolean {
  return (
    object.block.type.startsWith("kubernetes_config_map") &&
    text(object, "metadata.name") === "aws-auth" &&
    text(object, "metadata.namespace") === "kube-system"
  );
}

function rolesIn(owner: Instance): Set<string> {
  const arns = [
    ...NODE_ARGUMENTS.flatMap((name) => texts(owner, name)),
    ...valuesAt(owner, "roles")
      .filter(isObject)
      .flatMap(Object.values)
      .flatMap((attributes) => texts({ attributes }, "rolearn")),
    ...(text(owner, "data.mapRoles")?.match(/:role\/[\w+=.@/-]+/g) ?? []),
  ];
  return new Set(arns.map(nameIn));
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
    fix: canStay
      ? unique([...writeOutRoles(owner, blocks), ...blocks.flatMap((block) => nodesAfter(state, block, owner))])
      : [moveToUs],
  };
}

/** Roles that are read from the nodes would make a cycle. */
function writeOutRoles(owner: Instance, nodes: readonly Block[]): string[] {
  if (owner.block.instances.length > 1 || !nodes.some((block) => goesBefore(owner, { block }))) return [];
  const lists = NODE_ARGUMENTS.filter((name) => text(owner, name)).map((name) => [name, quoteList(texts(owner, name))]);
  return lists.length > 0 ? [setIn(siteOf(owner.block), Object.fromEntries(lists))] : [];
}

function nodesAfter(state: State, nodes: Block, owner: Instance): string[] {
  const module = eksModuleOf(state, nodes);
  const sleep = module && dataplaneWaitOf(state, module);
  if (!module || !sleep) return dependOn(state, [nodes], [owner.block], { onlyItself: true });
  const site = callOf(module);
  const isBeside = ({ path }: Block): boolean => String(path) === String(site.scope);
  if (!isBeside(owner.block))
    return [`Move ${owner.block.address} beside ${site.local} with a moved block, apply, and run check again.`];

  // The input may already name some of our resources, which have to stay in it.
  const awaited = [...sleep.block.dependencies].filter(
    (block) => isBeside(block) && /^eks_(aws_auth|eni_cleanup)$/.test(block.type),
  );
  const conditions = unique([owner.block, ...awaited]).map(
    (block) => `${siteOf(block).local}${indexOf(block.instances[0]?.key)}.id != ""`,
  );
  const duration = /^\d+\w{1,2}$/.exec(text(sleep, "create_duration") ?? "")?.[0] ?? "30s";
  return [
    ...(goesBefore(owner, sleep)
      ? [
          `In ${owner.block.address} and what it reads, use no output of ${site.local} but those of the cluster itself, and no depends_on on it.`,
        ]
      : []),
    setIn(site, { dataplane_wait_duration: `${conditions.join(" && ")} ? ${quote(duration)} : null` }),
  ];
}
