import { type ManagedCluster, membersOf, NODE_TYPES, subnetsOf } from "../stack.ts";
import type { Block, State } from "../state.ts";
import { eksModuleOf } from "./known-modules.ts";
import { addDependsOn, callOf, setIn, siteOf } from "./steps.ts";

/**
 * Has clusters of one block depend on a cleanup beside them, which passes their subnets on. `depends_on` on the module
 * would also put its security groups before the cleanup that frees them.
 */
export function clusterAfterCleanup(
  state: State,
  clusters: readonly ManagedCluster[],
  cleanup: Pick<Block, "path" | "type" | "name">,
  index: string,
): string[] {
  const block = clusters[0]?.resource.block;
  if (!block) return [];
  const { local } = siteOf(cleanup);
  const module = eksModuleOf(state, block);
  if (!module) return addDependsOn(siteOf(block), [local]);
  // The module's nodes default to subnet_ids, and other subnets would replace them.
  const input = clusters.every(hasNodesInItsOwnSubnets) ? "subnet_ids" : "control_plane_subnet_ids";
  return [setIn(callOf(module), { [input]: `${local}${index}.subnet_ids` })];
}

function hasNodesInItsOwnSubnets(cluster: ManagedCluster): boolean {
  const own = String(subnetsOf(cluster.resource).sort());
  return membersOf(cluster, ...NODE_TYPES).every((nodes) => String(subnetsOf(nodes).sort()) === own);
}
