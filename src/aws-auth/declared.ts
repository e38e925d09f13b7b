import { stripRolePath } from "../aws/arn.ts";
import { grantsSame, keyOf, type Mapping, type MappingKey } from "./mapping.ts";
import { PRESET_NAMES, PRESETS, type Preset } from "./presets.ts";

export interface Grant {
  readonly username: string;
  readonly groups: readonly string[];
}

/** The mapping arguments of a resource, in the user's spelling. */
export type Declarations = {
  readonly roles: Readonly<Record<string, Grant & { readonly rolearn: string }>> | null;
  readonly users: Readonly<Record<string, Grant & { readonly userarn: string }>> | null;
  readonly accounts: readonly string[] | null;
} & { readonly [Name in Preset]: readonly string[] | null };

export interface Declared {
  readonly mapping: Mapping;
  readonly argument: keyof Declarations;
  readonly label?: string;
}

export type Mappings = ReadonlyMap<MappingKey, Mapping>;

export function roleKey(arn: string): MappingKey {
  return keyOf({ arn: stripRolePath(arn) });
}

/** Each declaration as the entry that it stands for. */
function* eachDeclared(declarations: Declarations): Iterable<Declared> {
  const role = (arn: string, { username, groups }: Grant): Mapping => ({
    kind: "role",
    arn: stripRolePath(arn),
    username,
    groups,
  });
  const windows = new Set(declarations.windows_node_roles?.map(roleKey));
  for (const argument of PRESET_NAMES) {
    for (const arn of declarations[argument] ?? []) {
      // Linux nodes do not mind the extra group, and Windows nodes have no DNS without it.
      const preset = argument === "node_roles" && windows.has(roleKey(arn)) ? "windows_node_roles" : argument;
      yield { argument, mapping: role(arn, PRESETS[preset]) };
    }
  }
  for (const [label, entry] of Object.entries(declarations.roles ?? {})) {
    yield { argument: "roles", label, mapping: role(entry.rolearn, entry) };
  }
  for (const [label, { userarn, username, groups }] of Object.entries(declarations.users ?? {})) {
    yield { argument: "users", label, mapping: { kind: "user", arn: userarn, username, groups } };
  }
  for (const id of declarations.accounts ?? []) {
    yield { argument: "accounts", mapping: { kind: "account", arn: id, username: "", groups: [] } };
  }
}

export function declaredMappings(declarations: Declarations): Mappings {
  const mappings = new Map<MappingKey, Mapping>();
  for (const { mapping } of eachDeclared(declarations)) mappings.set(keyOf(mapping), mapping);
  return mappings;
}

/** Those of `wanted` that `present` lacks, or has with another grant. */
export function findAdditions(present: Mappings, wanted: Mappings): Mapping[] {
  return [...wanted].flatMap(([key, mapping]) => {
    const found = present.get(key);
    return found && grantsSame(found, mapping) ? [] : [mapping];
  });
}

/** Pairs that give one principal two different grants. Only one of them could be in effect. */
export function* findConflicts(declarations: Declarations): Iterable<readonly [first: Declared, second: Declared]> {
  const seen = new Map<MappingKey, Declared>();
  for (const declared of eachDeclared(declarations)) {
    const first = seen.get(keyOf(declared.mapping));
    if (!first) seen.set(keyOf(declared.mapping), declared);
    else if (!grantsSame(first.mapping, declared.mapping)) yield [first, declared];
  }
}
