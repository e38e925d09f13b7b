import type { DesiredState } from "../../aws-auth/change.ts";
import type { Snapshot } from "../../aws-auth/live/config-map.ts";
import type { MappingKey } from "../../aws-auth/mapping.ts";
import type { Message } from "../../provider/index.ts";
import { allLines } from "../../support/lists.ts";

/** A warning about some entries, or nothing if there are none. */
export function listWarning(
  items: Iterable<string>,
  summary: string,
  introduction: string,
  nextStep: string,
): Message[] {
  const distinct = [...new Set(items)];
  return distinct.length > 0 ? [{ summary, detail: `${introduction}\n\n${allLines(distinct)}\n\n${nextStep}` }] : [];
}

export function withOtherOwners({ owner }: DesiredState, snapshot: Snapshot, keys: readonly MappingKey[]): string[] {
  return keys.flatMap((key) => {
    const entry = snapshot.document.inEffect.get(key);
    const others = snapshot.ownership.ownersOf(key).filter((other) => other !== owner);
    return entry && others.length > 0 ? `${entry.arn} (owner_id ${others.join(", ")})` : [];
  });
}
