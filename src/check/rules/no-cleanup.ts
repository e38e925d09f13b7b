import { quote } from "../../support/hcl.ts";
import { clustersWithoutCleanup, mustOutlastCleanup } from "../cleanups.ts";
import { clusterAfterCleanup } from "../edits/cluster-after-cleanup.ts";
import { wire } from "../edits/depend-on.ts";
import { editableSiteOf, repeatedFor, subnetsExpression, vpcExpression } from "../edits/expressions.ts";
import { eksModuleOf } from "../edits/known-modules.ts";
import { addResource, labelFor, regionArgument } from "../edits/new-resource.ts";
import { listOf } from "../edits/steps.ts";
import type { Rule } from "../finding.ts";
import { withDependents } from "../graph.ts";
import { type ManagedCluster, subnetsOf, vpcOf } from "../stack.ts";
import { addressIn, type Block, blocksOf, indexBy, type State, text } from "../state.ts";

export const noCleanup: Rule = {
  id: "no-cleanup",
  *judge(stack) {
    const bare = clustersWithoutCleanup(stack).flatMap(({ cluster, misnamed }) => (misnamed ? [] : cluster));
    for (const [block, clusters] of indexBy(bare, ({ resource }) => [resource.block])) {
      yield {
        concerns: clusters.map(({ resource }) => resource),
        message:
          "The cluster has no eks_cluster_cleanup. The load balancers, instances and interfaces that its controllers leave will go on billing, and will block the deletion of its subnets and security groups.",
        fix: addCleanup(stack.state, block, clusters),
      };
    }
  },
};

function addCleanup(state: State, block: Block, clusters: readonly ManagedCluster[]): string[] {
  const site = editableSiteOf(state, block);
  const type = "eks_cluster_cleanup";
  // The module's node groups, now or once it has some, pass create_before_destroy on.
  const createBeforeDestroy = block.createBeforeDestroy || eksModuleOf(state, block) !== undefined;
  const cleanup = { path: site.scope, type, name: labelFor(state, type, site.scope, site), createBeforeDestroy };
  const repeated = repeatedFor(
    site,
    clusters.map(({ resource }) => resource),
    (cluster) => ({
      cluster_name: quote(text(cluster, "name") ?? ""),
      ...regionArgument(cluster),
      vpc_id: vpcExpression(state, site.scope, text(cluster, "vpc_config.vpc_id") ?? ""),
      subnet_ids: subnetsExpression(state, site.scope, subnetsOf(cluster)),
    }),
  );

  const earlier = withDependents([block]);
  const held = blocksOf(clusters.flatMap((cluster) => mustOutlastCleanup(state, cluster, vpcOf(cluster))));
  const { references, steps } = wire(
    state,
    cleanup,
    earlier,
    held.filter((each) => !earlier.has(each)),
    { onlyItself: true },
  );
  const dependsOn = references.filter((reference) => reference !== repeated.arguments.subnet_ids);
  return [
    ...addResource(state, cleanup, {
      ...repeated.arguments,
      depends_on: dependsOn.length > 0 ? listOf(dependsOn) : undefined,
    }),
    ...steps,
    ...clusterAfterCleanup(state, clusters, cleanup, repeated.index),
    `If ${site.local} takes its name, VPC or subnets from a variable or a local, use the same in the cleanup.`,
    ...(site.scope.length > 0 ? [forRegistryModule(addressIn(site.scope))] : []),
  ];
}

function forRegistryModule(module: string): string {
  return `If you cannot edit ${module}, put the cleanup beside that call instead, and give the module its subnets from the cleanup's subnet_ids.`;
}
