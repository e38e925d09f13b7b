import { dependOn } from "../edits/depend-on.ts";
import { sharedDepth } from "../edits/steps.ts";
import type { Rule } from "../finding.ts";
import { firstToGo, goesBefore, withDependencies } from "../graph.ts";
import { isWorkload } from "../kubernetes.ts";
import { isAwaited, needsOfControllers } from "../needs.ts";
import { membersOf } from "../stack.ts";
import { type Block, blocksOf, type State } from "../state.ts";

export const workloadNotAwaited: Rule = {
  id: "workload-not-awaited",
  *judge({ state, clusters }) {
    for (const cluster of clusters) {
      const waits = membersOf(cluster, "eks_finalizer_wait");
      const [wait] = firstToGo(blocksOf(waits));
      if (!wait) continue;

      // What the edit of controller-goes-early will put on the other side, whole modules included.
      const early = blocksOf(needsOfControllers(state, cluster).filter((need) => !isAwaited(cluster, need)));
      const needed = withDependencies(early.flatMap((block) => [block, ...moduleAround(state, block, wait)]));

      const unordered = cluster.objects.filter(
        (object) =>
          isWorkload(object) &&
          !needed.has(object.block) &&
          !isAwaited(cluster, object) &&
          !waits.some((each) => goesBefore(object, each)),
      );
      for (const { address } of blocksOf(unordered).filter((block) => block.createBeforeDestroy)) {
        yield {
          note: `${address} is not awaited. It has create_before_destroy, which it would pass on through the wait to the network.`,
        };
      }
      const workloads = unordered.filter(({ block }) => !block.createBeforeDestroy);
      if (workloads.length === 0) continue;
      yield {
        concerns: workloads,
        message: `Nothing orders these against ${wait.address}. The wait can end before their deletion begins, and the controllers then go without having cleaned up after them.`,
        fix: dependOn(state, blocksOf(workloads), [wait]),
      };
    }
  },
};

/** The outermost module that holds a block and not the wait. */
function moduleAround(state: State, { path }: Block, wait: Block): readonly Block[] {
  const depth = sharedDepth(wait.path, path);
  return depth < path.length ? state.inModule(path.slice(0, depth + 1)) : [];
}
