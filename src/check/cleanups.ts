import { outlasts } from "./graph.ts";
import { groupsOfControllers, heldByLeftovers } from "./network.ts";
import { type Cluster, type ManagedCluster, membersOf, NODE_TYPES, type Stack } from "./stack.ts";
import type { Instance, State } from "./state.ts";

export function cleanupsOf(cluster: Cluster): Instance[] {
  return membersOf(cluster, "eks_cluster_cleanup");
}

/** The cleanups that name no cluster of this state. */
export function unmatchedCleanups({ clusters }: Stack): Instance[] {
  return clusters.filter(({ resource }) => !resource).flatMap(cleanupsOf);
}

/** Each cluster that has no cleanup of its name, with the cleanup of another name that it depends on, if any. */
export function clustersWithoutCleanup(stack: Stack): { cluster: ManagedCluster; misnamed?: Instance }[] {
  const unmatched = new Set(unmatchedCleanups(stack));
  return stack.managedClusters
    .filter((cluster) => cleanupsOf(cluster).length === 0)
    .map((cluster) => {
      const misnamed = [...unmatched].find((cleanup) => outlasts(cleanup, cluster.resource));
      if (misnamed) unmatched.delete(misnamed);
      return { cluster, misnamed };
    });
}

/** What has to outlast a cluster's cleanup. A group that the cluster or its nodes use goes alongside it instead. */
export function mustOutlastCleanup(state: State, cluster: Cluster, vpcId: string | undefined): Instance[] {
  const users = [...(cluster.resource ? [cluster.resource] : []), ...membersOf(cluster, ...NODE_TYPES)];
  const groups = groupsOfControllers(state, cluster, vpcId).filter(
    (group) => !users.some((user) => outlasts(group, user)),
  );
  return [...heldByLeftovers(state, cluster, vpcId), ...groups];
}
