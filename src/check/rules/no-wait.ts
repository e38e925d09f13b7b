import { quote } from "../../support/hcl.ts";
import { terraformsAccess } from "../access.ts";
import { wire } from "../edits/depend-on.ts";
import { editableSiteOf, referenceTo, repeatedFor } from "../edits/expressions.ts";
import { addResource, labelFor, regionArgument } from "../edits/new-resource.ts";
import { listOf, sharedDepth } from "../edits/steps.ts";
import type { Rule } from "../finding.ts";
import { controllerIn } from "../kubernetes.ts";
import { controllersOf, needsOfControllers } from "../needs.ts";
import { type Cluster, isAutoMode, membersOf } from "../stack.ts";
import { blocksOf, indexBy, type State, text, unique } from "../state.ts";

export const noWait: Rule = {
  id: "no-wait",
  *judge({ state, clusters, strayObjects }) {
    const bare = clusters.filter(
      (cluster) =>
        membersOf(cluster, "eks_finalizer_wait").length === 0 &&
        (isAutoMode(cluster) || controllersOf(cluster).length > 0),
    );
    for (const group of indexBy(bare, (cluster) => [cluster.resource?.block ?? cluster]).values()) {
      const controllers = group.flatMap(controllersOf);
      const autoMode = group.filter(isAutoMode).flatMap(({ resource }) => resource ?? []);
      const names = unique([...controllers.map(controllerIn), ...autoMode.map(() => "Auto Mode")]);
      yield {
        concerns: [...controllers, ...autoMode],
        message: `No eks_finalizer_wait keeps ${new Intl.ListFormat("en").format(names.map(String))} at work during a destroy. A controller that goes too soon leaves finalizers that block the destroy, and resources that stay in AWS.`,
        fix: addWait(state, group),
      };
    }
    const [stray] = strayObjects;
    if (stray)
      yield {
        note: `The state does not show which cluster ${stray.address} is in. Nothing that its provider manages was judged.`,
      };
  },
};

function addWait(state: State, clusters: readonly Cluster[]): string[] {
  const needs = blocksOf(
    clusters.flatMap((cluster) => [...needsOfControllers(state, cluster), ...terraformsAccess(state, cluster)]),
  );
  const resources = clusters.flatMap(({ resource }) => resource ?? []);
  const controllerPaths = clusters.flatMap(controllersOf).map(({ block }) => block.path);
  const [first] = resources;
  const name = clusters[0]?.name ?? "";
  const site = first && editableSiteOf(state, first.block);
  // A cluster in a repeated module gets its wait there, and any other beside its controllers.
  const isRepeated =
    site && unique(resources.map(({ moduleKeys }) => String(moduleKeys.slice(0, site.scope.length)))).length > 1;
  const path = site?.scope.slice(0, isRepeated ? undefined : sharedDepth(site.scope, ...controllerPaths)) ?? [];

  const type = "eks_finalizer_wait";
  const wait = { path, type, name: labelFor(state, type, path, site ?? name), createBeforeDestroy: false };
  const values = site
    ? repeatedFor(site, resources, (cluster) => ({
        cluster_name: referenceTo(state, path, cluster, "name") ?? quote(text(cluster, "name") ?? ""),
        ...regionArgument(cluster),
      })).arguments
    : {
        cluster_name: quote(name),
        ...regionArgument(clusters.flatMap((cluster) => [...cluster.members.values()].flat())[0]),
      };
  const { references, steps } = wire(state, wait, new Set(), needs, { wholeModules: true, onlyItself: true });
  return [
    ...addResource(state, wait, { ...values, depends_on: listOf(references) }),
    ...steps,
    "Apply, and run check again. It will name the workloads that should depend on the wait.",
  ];
}
