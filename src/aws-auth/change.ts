import { stripRolePath } from "../aws/arn.ts";
import { type Mappings, roleKey } from "./declared.ts";
import type { AwsAuthDocument } from "./document/index.ts";
import { grantsSame, type Mapping, type MappingKey } from "./mapping.ts";
import type { Ownership } from "./ownership.ts";

/** What one resource instance wants of aws-auth. */
export interface DesiredState {
  readonly owner: string;
  readonly declared: Mappings;
  /** What its state says it owns. The annotation may add to that. */
  readonly owned: ReadonlySet<MappingKey>;
  /**
   * What becomes of an entry that is owned but not declared. `revoke`: it goes unless someone claimed it later.
   * `release`: it goes only with its last owner. `retain`: it stays.
   */
  readonly onRemoval: "revoke" | "release" | "retain";
  /** Never removed: the configuration has them, and only `ignore_changes` keeps them out of `declared`. */
  readonly ignored?: Mappings;
  /** Nobody's entries that a plan showed as undeclared. */
  readonly prune?: ReadonlySet<MappingKey>;
  /** After an import or a move: other claims on what is declared lapse. */
  readonly takeOver?: boolean;
  /** A create. If it fails, no state is left to look after its claims. */
  readonly isNew?: boolean;
}

/** The change that a desired state asks for, before the guards have checked it. */
export interface Change {
  readonly set: Mappings;
  /** May name entries that are not in effect: they could stand in a key that does not parse. */
  readonly remove: ReadonlySet<MappingKey>;
  /** Those of `remove` that were nobody's. */
  readonly pruned: ReadonlySet<MappingKey>;
  /** Entries that we let go of, and that stay for another owner. */
  readonly leftToOthers: readonly MappingKey[];
}

export function planChange(document: AwsAuthDocument, ownership: Ownership, desired: DesiredState): Change {
  const { owner, declared, onRemoval } = desired;
  const set = new Map<MappingKey, Mapping>();
  for (const [key, mapping] of declared) {
    const live = document.inEffect.get(key);
    if (!live || !grantsSame(live, mapping) || document.ambiguous.has(key)) set.set(key, mapping);
  }

  const remove = new Set<MappingKey>();
  const pruned = new Set<MappingKey>();
  const leftToOthers: MappingKey[] = [];
  const mayPrune = !!desired.prune?.size && canIdentifyUnowned(document, ownership, desired);
  for (const key of onRemoval === "retain" ? [] : new Set([...desired.owned, ...document.inEffect.keys()])) {
    if (declared.has(key) || desired.ignored?.has(key)) continue;
    const owners = ownership.ownersOf(key);
    if (desired.owned.has(key) || owners.includes(owner)) {
      // Where our own claim has lapsed, every other claim is later than it.
      const otherOwners =
        onRemoval === "revoke" ? owners.slice(owners.indexOf(owner) + 1) : owners.filter((other) => other !== owner);
      if (otherOwners.length === 0) remove.add(key);
      else if (document.inEffect.has(key)) leftToOthers.push(key);
    } else if (mayPrune && desired.prune?.has(key) && owners.length === 0) {
      remove.add(key);
      pruned.add(key);
    }
  }
  return { set, remove, pruned, leftToOthers };
}

/** The entries in effect that state says are ours, and that the annotation does not. */
export function findMissingClaims(
  document: AwsAuthDocument,
  ownership: Ownership,
  { owner, owned }: Pick<DesiredState, "owner" | "owned">,
): MappingKey[] {
  if (ownership.condition === "newer") return [];
  return [...owned].filter((key) => document.inEffect.has(key) && !ownership.ownersOf(key).includes(owner));
}

/** Whatever took our claims has probably taken those of others, whose entries would then look unowned. */
function canIdentifyUnowned(document: AwsAuthDocument, ownership: Ownership, desired: DesiredState): boolean {
  return ownership.condition === "sound" && findMissingClaims(document, ownership, desired).length === 0;
}

/** Entries in effect that no resource declares, less the path-bearing twins that EKS writes beside a role. */
export function findUnowned(document: AwsAuthDocument, ownership: Ownership, desired: DesiredState): Mappings {
  const { owned } = desired;
  const unowned = new Map<MappingKey, Mapping>();
  for (const [key, entry] of canIdentifyUnowned(document, ownership, desired) ? document.inEffect : []) {
    if (owned.has(key) || ownership.ownersOf(key).length > 0) continue;
    const stripped = roleKey(entry.arn);
    const isTwin = stripRolePath(entry.arn) !== entry.arn && (document.inEffect.has(stripped) || owned.has(stripped));
    if (!isTwin) unowned.set(key, entry);
  }
  return unowned;
}
