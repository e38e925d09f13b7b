import { cleanupsOf } from "./cleanups.ts";
import { withDependencies } from "./graph.ts";
import { isWorkload } from "./kubernetes.ts";
import { controllersOf, isAwaited } from "./needs.ts";
import { type Cluster, membersOf, NODE_TYPES, vpcOf } from "./stack.ts";
import { blocksOf, type State } from "./state.ts";

/** The parts of a cluster that the state has, in an order in which a destroy may take them. */
export function destroyOrderOf(state: State, cluster: Cluster): string[] {
  const controllers = controllersOf(cluster);
  const parts = Object.entries({
    workloads: cluster.objects.filter(
      (each) => isWorkload(each) && !isAwaited(cluster, each) && !controllers.includes(each),
    ),
    wait: membersOf(cluster, "eks_finalizer_wait"),
    controllers,
    nodes: membersOf(cluster, ...NODE_TYPES),
    "aws-auth": membersOf(cluster, "eks_aws_auth"),
    cluster: cluster.resource ? [cluster.resource] : [],
    cleanup: cleanupsOf(cluster),
    network: state.where("aws_vpc", "id", vpcOf(cluster)),
  }).flatMap(([name, instances]) => (instances.length > 0 ? { name, blocks: blocksOf(instances) } : []));

  const order: string[] = [];
  const remaining = parts.map((part) => ({ ...part, later: withDependencies(part.blocks) }));
  while (remaining.length > 0) {
    const next = remaining.findIndex((part) =>
      remaining.every((other) => other === part || !part.blocks.every((block) => other.later.has(block))),
    );
    order.push(...remaining.splice(Math.max(next, 0), 1).map(({ name }) => name));
  }
  return order;
}
