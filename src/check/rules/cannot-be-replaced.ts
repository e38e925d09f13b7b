import { cleanupsOf, mustOutlastCleanup } from "../cleanups.ts";
import { dependOn, separate } from "../edits/depend-on.ts";
import type { Problem, Rule } from "../finding.ts";
import { lastToGo, outlasts, withDependencies, withDependents } from "../graph.ts";
import { collidesWithSuccessor, routeToAws } from "../network.ts";
import { type Cluster, membersOf } from "../stack.ts";
import { type Block, blocksOf, type Instance, type State, text } from "../state.ts";

export const cannotBeReplaced: Rule = {
  id: "cannot-be-replaced",
  *judge({ state, clusters }) {
    for (const cluster of clusters) {
      const cleanups = cleanupsOf(cluster).filter(({ block }) => block.createBeforeDestroy);
      for (const cleanup of cleanups) {
        const held = blocksOf(mustOutlastCleanup(state, cluster, text(cleanup, "vpc_id")));
        // The cluster would pass it on to these without the cleanup too.
        const unavoidable = withDependencies(held);
        const stuck = stuckBehind(cleanup).filter((block) => !unavoidable.has(block));
        if (stuck.length > 0) yield problem(state, cleanup, stuck, narrow(state, cluster, cleanup, stuck, held));
      }
      for (const wait of membersOf(cluster, "eks_finalizer_wait").filter(({ block }) => block.createBeforeDestroy)) {
        // What the cluster depends on has it from the nodes, or through the cleanup.
        const stuck = stuckBehind(wait).filter(
          (block) => !cluster.resource?.block.createBeforeDestroy || !outlasts({ block }, cluster.resource),
        );
        const causes = [...withDependents([wait.block])].filter(
          (block) => block.createBeforeDestroy && block !== wait.block,
        );
        const fix =
          causes.length > 0
            ? separate(lastToGo(causes), [wait.block])
            : [`Remove create_before_destroy from ${wait.block.address}.`];
        if (stuck.length > 0) yield problem(state, wait, stuck, fix);
      }
    }
  },
};

function stuckBehind({ block }: Instance): Block[] {
  return [...withDependencies([block])].filter((each) => collidesWithSuccessor(each) && each.createBeforeDestroy);
}

function problem(state: State, ours: Instance, stuck: readonly Block[], fix: string[]): Problem {
  const instances = stuck.flatMap((block) => block.instances);
  return {
    concerns: [...instances, ...state.where("aws_eip", "id", ...instances.map((each) => text(each, "allocation_id")))],
    message: `These inherit create_before_destroy through ${ours.address}. Replacing one will fail, because its successor collides with it.`,
    fix,
  };
}

/** The cleanup keeps only what leftovers hold, and the wait takes over the route that the controllers need. */
function narrow(
  state: State,
  cluster: Cluster,
  cleanup: Instance,
  stuck: readonly Block[],
  held: readonly Block[],
): string[] {
  const { block } = cleanup;
  const causes = [...withDependents(stuck)].filter((each) => block.dependencies.has(each));
  const route = blocksOf(routeToAws(state, cluster));
  const waits = blocksOf(membersOf(cluster, "eks_finalizer_wait")).filter((wait) => !wait.createBeforeDestroy);
  const earlier = withDependents([block]);
  return [
    ...separate([block], causes, "from depends_on"),
    ...dependOn(
      state,
      [block],
      held.filter((each) => !earlier.has(each)),
      { onlyItself: true },
    ),
    ...(route.length > 0 ? dependOn(state, waits, route, { wholeModules: true }) : []),
  ];
}
