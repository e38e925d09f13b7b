import { quote } from "../../support/hcl.ts";
import { type Block, blocksOf, type Instance, indexOf, type State, text, unique } from "../state.ts";
import { eksModuleOf, outputFor } from "./known-modules.ts";
import { callOf, listOf, type Site, sharedDepth, siteOf } from "./steps.ts";

/** The block in which the user sets a resource's arguments. */
export function editableSiteOf(state: State, block: Block): Site {
  const module = eksModuleOf(state, block);
  return module ? callOf(module) : siteOf(block);
}

/** An expression for an attribute of an instance, if the source of `scope` has one. */
export function referenceTo(
  state: State,
  scope: readonly string[],
  instance: Instance,
  attribute: "id" | "name",
): string | undefined {
  const { block, key } = instance;
  if (sharedDepth(scope, block.path) < scope.length) return undefined;
  if (block.path.length === scope.length) return `${siteOf(block).local}${indexOf(key)}.${attribute}`;
  const output = block.path.length === scope.length + 1 && outputFor(state, block);
  if (!output) return undefined;
  return `${callOf(block.path).local}${indexOf(instance.moduleKeys.at(-1))}.${output}${block.type === "aws_subnet" ? indexOf(key) : ""}`;
}

export function vpcExpression(state: State, scope: readonly string[], id: string): string {
  const [vpc] = state.where("aws_vpc", "id", id);
  return (vpc && referenceTo(state, scope, vpc, "id")) ?? quote(id);
}

/** Exactly these subnets, since any other set would replace the cluster or its nodes. */
export function subnetsExpression(state: State, scope: readonly string[], ids: readonly string[]): string {
  const subnets = state
    .where("aws_subnet", "id", ...ids)
    .sort((a, b) => a.address.localeCompare(b.address, "en", { numeric: true }));
  const references = subnets.flatMap((subnet) => referenceTo(state, scope, subnet, "id") ?? []);
  if (references.length !== ids.length) return listOf(ids.map(quote));

  const [first] = subnets;
  const siblings =
    first?.block.instances.filter(({ moduleKeys }) => String(moduleKeys) === String(first.moduleKeys)) ?? [];
  const isWholeBlock =
    blocksOf(subnets).length === 1 && siblings.every((subnet) => ids.includes(text(subnet, "id") ?? ""));
  if (!first || first.key === undefined || !isWholeBlock) return listOf(references);
  if (first.block.path.length > scope.length) return (references[0] ?? "").replace(/\[\d+\]$/, "");
  const { local } = siteOf(first.block);
  return typeof first.key === "number" ? `${local}[*].id` : `values(${local})[*].id`;
}

export interface Repeated {
  readonly arguments: Record<string, string>;
  /** How the site picks its own instance of the new resource. */
  readonly index: string;
}

/**
 * The arguments of one new resource block that serves each of these instances of a site. Where the module around
 * them is itself repeated and a value differs, only the user knows the expression.
 */
export function repeatedFor(
  site: Site,
  instances: readonly Instance[],
  argumentsOf: (instance: Instance) => Record<string, string>,
): Repeated {
  const keyOf = ({ moduleKeys, key }: Instance) => [...moduleKeys, key][site.scope.length];
  const rows = instances.map((instance) => ({ key: keyOf(instance), values: argumentsOf(instance) }));
  const names = Object.keys(rows[0]?.values ?? {});
  const varying = names.filter((name) => unique(rows.map(({ values }) => values[name])).length > 1);
  const keys = unique(rows.map(({ key }) => key));
  const withVarying = (expression: (name: string) => string) => ({
    ...rows[0]?.values,
    ...Object.fromEntries(varying.map((name) => [name, expression(name)])),
  });

  if (keys.length < rows.length)
    return {
      arguments: withVarying((name) => `<what ${site.local} has for its ${name.replace("cluster_", "")}>`),
      index: "",
    };
  if (keys.length === 1) return { arguments: { ...rows[0]?.values }, index: "" };
  const entries = rows.map(
    ({ key, values }) =>
      `  ${quote(String(key))} = { ${varying.map((name) => `${name} = ${values[name]}`).join(", ")} }\n`,
  );
  return {
    arguments: { for_each: `{\n${entries.join("")}}`, ...withVarying((name) => `each.value.${name}`) },
    index: typeof keys[0] === "number" ? "[count.index]" : "[each.key]",
  };
}
