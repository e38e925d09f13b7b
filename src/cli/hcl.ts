import { createHash } from "node:crypto";
import type { Remark } from "../aws-auth/findings.ts";
import type { MappingKey } from "../aws-auth/mapping.ts";

/** Returns a function that names each principal by an identifier of its own. */
export function labelsFor(keys: readonly MappingKey[]): (key: MappingKey) => string {
  const nameOf = (key: string): string => (key.split(/[/:]/).at(-1) ?? "").replace(/\W/g, "_").replace(/^(?=\d)/, "_");
  const uses = new Map<string, number>();
  for (const name of keys.map(nameOf)) uses.set(name, (uses.get(name) ?? 0) + 1);
  return (key) =>
    uses.get(nameOf(key)) === 1
      ? nameOf(key)
      : `${nameOf(key)}_${createHash("sha256").update(key).digest("hex").slice(0, 8)}`;
}

/** Where something stands in aws-auth, and what is said about it. */
export function describePlace({ key, line, arn, reason }: Remark): string {
  return `${key}, line ${line}${arn ? ` (${arn})` : ""}: ${reason}`;
}
