import { dependOn } from "../edits/depend-on.ts";
import type { Rule } from "../finding.ts";
import { lastToGo } from "../graph.ts";
import { controllersOf, isAwaited, needsOfControllers } from "../needs.ts";
import { collidesWithSuccessor } from "../network.ts";
import { isAutoMode, membersOf } from "../stack.ts";
import { blocksOf } from "../state.ts";

export const controllerGoesEarly: Rule = {
  id: "controller-goes-early",
  *judge({ state, clusters }) {
    for (const cluster of clusters) {
      const [wait] = lastToGo(blocksOf(membersOf(cluster, "eks_finalizer_wait")));
      if (!wait) continue;
      if (!cluster.resource) {
        yield {
          note: `The cluster ${cluster.name} is not in this state. Destroy it, and its nodes and roles, after this one.`,
        };
      } else if (controllersOf(cluster).length === 0 && !isAutoMode(cluster)) {
        yield {
          note: `This state installs no known controller in ${cluster.name}, so what controllers need was not judged.`,
        };
      }

      const missing = needsOfControllers(state, cluster).filter((need) => !isAwaited(cluster, need));
      const early = missing.filter(({ block }) => !(wait.createBeforeDestroy && collidesWithSuccessor(block)));
      if (early.length < missing.length) {
        yield {
          note: `${wait.address} has create_before_destroy, so it cannot keep the controllers' route to AWS without passing that on.`,
        };
      }
      if (early.length === 0) continue;
      yield {
        concerns: early,
        message: `The controllers need these, but ${wait.address} does not depend on them. A destroy can delete them while finalizers are pending, and the controllers then cannot finish.`,
        fix: dependOn(state, [wait], blocksOf(early), { wholeModules: true, onlyItself: true }),
      };
    }
  },
};
