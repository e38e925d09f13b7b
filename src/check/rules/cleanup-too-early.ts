import { quote } from "../../support/hcl.ts";
import { cleanupsOf } from "../cleanups.ts";
import { clusterAfterCleanup } from "../edits/cluster-after-cleanup.ts";
import { dependOn, separate } from "../edits/depend-on.ts";
import { editableSiteOf, subnetsExpression, vpcExpression } from "../edits/expressions.ts";
import { eksModuleOf } from "../edits/known-modules.ts";
import { addressOf, setIn, siteOf } from "../edits/steps.ts";
import type { Rule } from "../finding.ts";
import { goesBefore, outlasts, withDependents } from "../graph.ts";
import { type ManagedCluster, subnetsOf, vpcOf } from "../stack.ts";
import { type Instance, indexOf, type State } from "../state.ts";

export const cleanupTooEarly: Rule = {
  id: "cleanup-too-early",
  *judge({ state, managedClusters }) {
    for (const cluster of managedClusters) {
      const cleanups = cleanupsOf(cluster);
      const [cleanup] = cleanups;
      if (!cleanup || cleanups.some((each) => outlasts(each, cluster.resource))) continue;
      yield {
        concerns: [cleanup, cluster.resource],
        message:
          "The cluster does not depend on its cleanup. A destroy will reach the cleanup while the cluster still exists, and it will then delete nothing.",
        fix: [...detach(state, cleanup, cluster), ...attach(state, cleanup, cluster)],
      };
    }
  },
};

function detach(state: State, cleanup: Instance, cluster: ManagedCluster): string[] {
  if (!goesBefore(cleanup, cluster.resource)) return [];
  const values = {
    cluster_name: quote(cluster.name),
    vpc_id: vpcExpression(state, cleanup.block.path, vpcOf(cluster) ?? ""),
  };
  return [
    ...(cleanup.block.instances.length === 1 ? [setIn(siteOf(cleanup.block), values)] : []),
    ...separate([cleanup.block], [...withDependents([cluster.resource.block])]),
  ];
}

function attach(state: State, cleanup: Instance, cluster: ManagedCluster): string[] {
  const { block } = cluster.resource;
  const site = editableSiteOf(state, block);
  const isModule = eksModuleOf(state, block) !== undefined;
  if (String(site.scope) !== String(cleanup.block.path)) {
    if (!isModule && !goesBefore(cleanup, cluster.resource))
      return dependOn(state, [block], [cleanup.block], { onlyItself: true });
    return [`Move ${cleanup.block.address} beside ${addressOf(site)} with a moved block, apply, and run check again.`];
  }
  if (!isModule) return clusterAfterCleanup(state, [cluster], cleanup.block, "");
  if (cleanup.block.instances.length > 1 || block.instances.length > 1) {
    return [
      `Pass the subnet_ids that ${addressOf(site)} has now through its own instance of ${cleanup.block.address}, which has an argument and an attribute of that name.`,
    ];
  }
  return [
    setIn(siteOf(cleanup.block), { subnet_ids: subnetsExpression(state, site.scope, subnetsOf(cluster.resource)) }),
    ...clusterAfterCleanup(state, [cluster], cleanup.block, indexOf(cleanup.key)),
  ];
}
