import { block, indent } from "../../support/hcl.ts";
import { addressIn, type Block } from "../state.ts";

/** A `resource` or `module` block, as the user finds it in the configuration. */
export interface Site {
  /** The module in whose source it is written. */
  readonly scope: readonly string[];
  /** Such as `module.eks` or `helm_release.app`. */
  readonly local: string;
}

const WIDEST_LIST = 96;

export function siteOf({ path, type, name }: Pick<Block, "path" | "type" | "name">): Site {
  return { scope: path, local: `${type}.${name}` };
}

export function callOf(path: readonly string[]): Site {
  return { scope: path.slice(0, -1), local: `module.${path.at(-1)}` };
}

/** The block itself if it is in a module at this depth, or else the call there that leads to it. */
export function siteAt(depth: number, target: Pick<Block, "path" | "type" | "name">): Site {
  return target.path.length > depth ? callOf(target.path.slice(0, depth + 1)) : siteOf(target);
}

export function addressOf({ scope, local }: Site): string {
  return addressIn(scope, local);
}

/** The length of the path of the innermost module that holds them all. */
export function sharedDepth(path: readonly string[], ...others: readonly (readonly string[])[]): number {
  const depth = path.findIndex((name, index) => others.some((other) => other[index] !== name));
  return depth < 0 ? path.length : depth;
}

export function listOf(items: readonly string[]): string {
  const line = `[${items.join(", ")}]`;
  return line.length <= WIDEST_LIST ? line : `[\n${indent(items.map((item) => `${item},\n`).join(""))}]`;
}

export function addTo(scope: readonly string[], hcl: string): string {
  return step(`Add to ${sourceOf(scope)}:`, hcl);
}

export function sourceOf(scope: readonly string[]): string {
  return scope.length === 0 ? "the root module" : `the source of ${addressIn(scope)}`;
}

export function setIn(site: Site, values: Readonly<Record<string, string | undefined>>): string {
  return step(
    `In ${addressOf(site)}, set:`,
    block("", values)
      .replace(/^.*\n|}\n$/g, "")
      .replace(/^ {2}/gm, ""),
  );
}

export function addToArgument(site: Site, name: string, value: string): string {
  return step(`In ${addressOf(site)}, add to ${name}:`, `${name} = ${value}`);
}

export function addDependsOn(site: Site, references: readonly string[]): string[] {
  return references.length > 0 ? [addToArgument(site, "depends_on", listOf(references))] : [];
}

/** State does not say how a dependency is written. */
export function removeReferences(site: Site, references: readonly string[], what = "any reference to"): string {
  return step(`In ${addressOf(site)}, remove ${what}:`, references.join("\n"));
}

export function step(instruction: string, code: string): string {
  return `${instruction}\n\n${indent(code.trimEnd())}`;
}
