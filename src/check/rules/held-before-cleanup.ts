import { cleanupsOf, mustOutlastCleanup } from "../cleanups.ts";
import { clusterAfterCleanup } from "../edits/cluster-after-cleanup.ts";
import { dependOn, separate, wire } from "../edits/depend-on.ts";
import { editableSiteOf, subnetsExpression, vpcExpression } from "../edits/expressions.ts";
import { eksModuleOf } from "../edits/known-modules.ts";
import { addDependsOn, removeReferences, setIn, siteOf } from "../edits/steps.ts";
import type { Problem, Rule } from "../finding.ts";
import { goesBefore, outlasts, withDependents } from "../graph.ts";
import { launchTemplatesOf } from "../needs.ts";
import { groupsOfControllers } from "../network.ts";
import { type Cluster, type ManagedCluster, membersOf, NODE_TYPES, subnetsOf, vpcOf } from "../stack.ts";
import { blocksOf, type Instance, indexOf, type State, texts, unique } from "../state.ts";

export const heldBeforeCleanup: Rule = {
  id: "held-before-cleanup",
  *judge({ state, managedClusters }) {
    for (const cluster of managedClusters) {
      const cleanup = cleanupsOf(cluster).find((each) => outlasts(each, cluster.resource));
      if (!cleanup) continue;
      const vpcId = vpcOf(cluster);
      if (state.where("aws_subnet", "vpc_id", vpcId).length === 0) {
        yield { note: `The network of ${cluster.name} is not in this state. Destroy it after this one.` };
      }
      const unordered = mustOutlastCleanup(state, cluster, vpcId).filter(
        (held) => !outlasts(held, cleanup) && !goesBefore(held, cleanup),
      );
      if (unordered.length > 0) {
        yield {
          concerns: unordered,
          message: `Nothing makes these wait for ${cleanup.address}. While a load balancer or an instance that the cluster left holds one, its deletion only retries, and can run out of time.`,
          fix: dependOn(state, [cleanup.block], blocksOf(unordered), { onlyItself: true }),
        };
      }
      yield* groupsBefore(state, cluster, cleanup);
    }
  },
};

function* groupsBefore(state: State, cluster: ManagedCluster, cleanup: Instance): Iterable<Problem> {
  const vpcId = vpcOf(cluster) ?? "";
  const groups = unique([
    ...groupsOfControllers(state, cluster, vpcId),
    ...unsweptGroupsOfNodes(state, cluster),
  ]).filter((group) => goesBefore(group, cleanup));
  if (groups.length === 0) return;
  const fix = blocksOf(groups).flatMap((group) => {
    const site = editableSiteOf(state, group);
    const module = eksModuleOf(state, group);
    const vpc = setIn(site, { vpc_id: vpcExpression(state, site.scope, vpcId) });
    if (module && String(site.scope) === String(cleanup.block.path) && cleanup.block.instances.length === 1) {
      return [
        vpc,
        removeReferences(site, [siteOf(cleanup.block).local]),
        setIn(siteOf(cleanup.block), { subnet_ids: subnetsExpression(state, site.scope, subnetsOf(cluster.resource)) }),
        ...clusterAfterCleanup(state, [cluster], cleanup.block, indexOf(cleanup.key)),
      ];
    }
    const causes = [...group.dependencies].filter((block) => block === cleanup.block || goesBefore({ block }, cleanup));
    const earlier = withDependents([cleanup.block]);
    earlier.delete(group);
    const { references, steps } = wire(state, cleanup.block, earlier, module ? [] : [group], { onlyItself: true });
    return [vpc, ...separate([group], causes), ...steps, ...addDependsOn(siteOf(cleanup.block), references)];
  });
  yield {
    concerns: groups,
    message: `These security groups depend on ${cleanup.address}, so they go before it. While a leftover holds one, the destroy cannot reach the cleanup that would free it, and fails.`,
    fix: unique(fix),
  };
}

/** The CNI leaks interfaces in the groups of nodes. Those of terraform-aws-modules/eks cannot be rewired. */
function unsweptGroupsOfNodes(state: State, cluster: Cluster): Instance[] {
  const swept = membersOf(cluster, "eks_eni_cleanup").flatMap((cleanup) => texts(cleanup, "security_group_ids"));
  const ids = membersOf(cluster, ...NODE_TYPES)
    .flatMap((nodes) => launchTemplatesOf(state, nodes))
    .flatMap((template) => [
      ...texts(template, "vpc_security_group_ids"),
      ...texts(template, "network_interfaces.security_groups"),
    ]);
  return state
    .where("aws_security_group", "id", ...ids.filter((id) => !swept.includes(id)))
    .filter(({ block }) => !eksModuleOf(state, block));
}
