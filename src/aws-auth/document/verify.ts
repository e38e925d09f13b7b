import { UserError } from "../../support/user-error.ts";
import { grantsSame, keyOf, type Mapping } from "../mapping.ts";
import { flowValue } from "./render.ts";
import type { Section } from "./section.ts";
import type { ListChange } from "./splice.ts";
import type { Value } from "./tree.ts";
import { type AwsAuthDocument, type AwsAuthEdit, DATA_KEY_OF, type DataKey } from "./types.ts";

/** Checks, item by item, that the new text holds the old items and the intended changes, and nothing else. */
export function verifySection(before: Section, change: ListChange, after: Section): void {
  const expected: (Value | Mapping)[] = [];
  const lines: (number | undefined)[] = [];
  for (const [index, item] of (before.tree?.items ?? []).entries()) {
    const replacement = change.replace.get(index);
    if (replacement === null) continue;
    expected.push(replacement ?? item.value);
    lines.push(before.entries[index]?.line);
  }
  for (const mapping of change.append) expected.push(mapping);

  const items = after.tree?.items;
  if (!items) throw unsafe(before.dataKey, undefined, "the result would not parse");
  if (items.length !== expected.length) throw unsafe(before.dataKey, undefined, "entries would appear or vanish");
  for (const [index, item] of items.entries()) {
    const wanted = expected[index];
    const entry = after.entries[index];
    const isRight =
      wanted &&
      ("arn" in wanted
        ? entry?.arn === wanted.arn && grantsSame(entry, wanted)
        : flowValue(item.value) === flowValue(wanted));
    if (!isRight) throw unsafe(before.dataKey, lines[index], "an entry would not read as intended");
  }
}

/** Checks who gets in, across all data keys. */
export function verifyEffect(before: AwsAuthDocument, edit: AwsAuthEdit, after: AwsAuthDocument): void {
  const expected = new Map<string, Mapping>(before.inEffect);
  const removed = new Set(edit.remove);
  for (const key of removed) expected.delete(key);
  for (const mapping of edit.set) {
    expected.set(keyOf(mapping), mapping);
    if (after.ambiguous.has(keyOf(mapping))) throw unsafe("mapUsers", undefined, `${mapping.arn} would stay ambiguous`);
  }
  for (const entry of after.entries) {
    const key = keyOf(entry);
    if (removed.has(key) || (after.inEffect.has(key) && !expected.has(key))) {
      throw unsafe(entry.dataKey, undefined, `${entry.arn} would be mapped`);
    }
  }
  for (const [key, mapping] of expected) {
    const entry = after.inEffect.get(key);
    if (!entry || !grantsSame(entry, mapping)) {
      throw unsafe(DATA_KEY_OF[mapping.kind], undefined, `${mapping.arn} would not get the intended access`);
    }
  }
}

function unsafe(dataKey: DataKey, line: number | undefined, outcome: string): UserError {
  return new UserError("aws-auth cannot be edited safely", {
    reason: `${dataKey}${line === undefined ? "" : `, line ${line}`}: The text is laid out so that ${outcome} after the edit. Nothing was changed.`,
    nextStep: `Rewrite ${dataKey} as a plain YAML list with one-line values.`,
  });
}
