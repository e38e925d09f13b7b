import { block } from "../../support/hcl.ts";
import { firstToGo, lastToGo, withDependencies, withDependents } from "../graph.ts";
import { collidesWithSuccessor } from "../network.ts";
import { type Block, indexBy, indexOf, type State, unique } from "../state.ts";
import { outputFor } from "./known-modules.ts";
import {
  addDependsOn,
  addressOf,
  addTo,
  callOf,
  listOf,
  removeReferences,
  setIn,
  sharedDepth,
  siteAt,
  siteOf,
} from "./steps.ts";

/** A resource that is to get dependencies. It need not exist yet. */
export type Dependent = Pick<Block, "path" | "type" | "name" | "createBeforeDestroy">;

export interface Options {
  /** Name a whole module wherever that is safe, so that what is added to it later is covered too. */
  readonly wholeModules?: boolean;
  /** Never put `depends_on` on the dependent's module, since the rest of it must keep its place. */
  readonly onlyItself?: boolean;
}

export interface Wiring {
  /** For the dependent's own `depends_on`. */
  readonly references: string[];
  /** The edits elsewhere that make those references possible, or take their place. */
  readonly steps: string[];
}

/** The edits that have `dependents` destroyed before `targets`, with no cycle. */
export function dependOn(
  state: State,
  dependents: readonly Block[],
  targets: readonly Block[],
  options: Options = {},
): string[] {
  const earlier = withDependents(dependents);
  const backwards = [...withDependencies(targets)].filter((each) => earlier.has(each) && !dependents.includes(each));
  const removals = targets.some((target) => earlier.has(target)) ? separate(lastToGo(backwards), dependents) : [];
  for (const freed of backwards) earlier.delete(freed);
  const additions = lastToGo(dependents).flatMap((dependent) => {
    const { references, steps } = wire(state, dependent, earlier, targets, options);
    return [...steps, ...addDependsOn(siteOf(dependent), references)];
  });
  return unique([...removals, ...additions]);
}

/** The edits that take away the edges from `dependents` to `targets`, where the two meet in the configuration. */
export function separate(dependents: readonly Block[], targets: readonly Block[], what?: "from depends_on"): string[] {
  const edges = dependents.flatMap((dependent) =>
    targets
      .filter((target) => dependent.dependencies.has(target))
      .map((target) => {
        const depth = sharedDepth(dependent.path, target.path);
        return { from: siteAt(depth, dependent), to: siteAt(depth, target).local };
      }),
  );
  return [...indexBy(edges, ({ from }) => [addressOf(from)]).values()].flatMap((fromOne) =>
    fromOne[0] ? removeReferences(fromOne[0].from, unique(fromOne.map(({ to }) => to)), what) : [],
  );
}

/** `earlier` is all that is destroyed before the dependent, and so may not be in a module that it names. */
export function wire(
  state: State,
  dependent: Dependent,
  earlier: ReadonlySet<Block>,
  targets: readonly Block[],
  options: Options,
): Wiring {
  const wiring: Wiring = { references: [], steps: [] };
  const label = `for_${dependent.type}_${dependent.name}`;

  function isSafeWhole(path: readonly string[]): boolean {
    const inside = state.inModule(path);
    return (
      !inside.some((each) => earlier.has(each)) && !(dependent.createBeforeDestroy && wouldBlockReplacement(inside))
    );
  }

  /** References to blocks, as the module at this depth can write them. */
  function referencesAt(depth: number, blocks: readonly Block[]): string[] {
    return [...indexBy(blocks, (each) => [siteAt(depth, each).local])].flatMap(([local, group]) => {
      const [first] = group;
      if (!first || first.path.length === depth) return local;
      const path = first.path.slice(0, depth + 1);
      const call = local + indexOf(first.instances[0]?.moduleKeys[depth]);
      const outputs = group.flatMap((each) => (each.path.length === path.length && outputFor(state, each)) || []);
      const hasOutputs = outputs.length === group.length;
      if ((options.wholeModules || !hasOutputs) && isSafeWhole(path)) return local;
      if (hasOutputs) return outputs.map((output) => `${call}.${output}`);
      const name = unusedName(label, group);
      wiring.steps.push(
        addTo(path, block(`output "${name}"`, { value: "true", depends_on: listOf(referencesAt(depth + 1, group)) })),
      );
      return `${call}.${name}`;
    });
  }

  const needed = options.wholeModules ? targets : firstToGo(targets);
  for (const [depth, group] of indexBy(needed, ({ path }) => [sharedDepth(dependent.path, path)])) {
    let references = referencesAt(depth, group);
    const outerModule = dependent.path.slice(0, depth + 1);
    if (depth < dependent.path.length && !options.onlyItself && canAllDependOn(state.inModule(outerModule), group)) {
      wiring.steps.push(...addDependsOn(callOf(outerModule), references), ...cautionFor(state, outerModule));
      continue;
    }
    const variable = unusedName("destroy_before", group);
    for (let inner = depth + 1; inner <= dependent.path.length; inner++) {
      const path = dependent.path.slice(0, inner);
      wiring.steps.push(
        addTo(path, block(`variable "${variable}"`, { type: "any", default: "null" })),
        setIn(callOf(path), { [variable]: listOf(references) }),
      );
      references = [`var.${variable}`];
    }
    wiring.references.push(...references);
  }
  return wiring;
}

/** Named after what it carries, so that another finding's variable or output gets another name. */
function unusedName(prefix: string, [first]: readonly Block[]): string {
  return `${prefix}_${first?.type}_${first?.name}`;
}

function canAllDependOn(blocks: readonly Block[], targets: readonly Block[]): boolean {
  const later = withDependencies(targets);
  return (
    !blocks.some((each) => later.has(each)) &&
    !(blocks.some((each) => each.createBeforeDestroy) && wouldBlockReplacement(targets))
  );
}

/** Whether `create_before_destroy` would do harm if it spread to these blocks. */
function wouldBlockReplacement(blocks: readonly Block[]): boolean {
  return [...withDependencies(blocks)].some((each) => collidesWithSuccessor(each) && !each.createBeforeDestroy);
}

function cautionFor(state: State, path: readonly string[]): string[] {
  if (!state.inModule(path).some(({ type }) => type.startsWith("data."))) return [];
  const module = addressOf(callOf(path));
  return [
    `Apply that when no other change is pending. Otherwise Terraform defers the data sources of ${module}, which can replace its resources.`,
  ];
}
