import { UserError } from "../support/user-error.ts";
import type { AnyFields, ResourceIdentity } from "./definition.ts";
import { type Config, isWhollyKnown, object } from "./schema.ts";
import { checkValue } from "./validation.ts";
import { type DynamicValue, decodeValue, encodeValue } from "./values.ts";

export interface IdentityData {
  readonly data?: DynamicValue;
}

type AnyIdentity = ResourceIdentity<AnyFields, AnyFields, unknown>;

/** The identity of a state or a plan, if it is complete. Terraform refuses one with an unknown in it. */
export function identityOf(identity: AnyIdentity | undefined, state: unknown): IdentityData | undefined {
  if (!identity || !state) return undefined;
  const values = Object.keys(identity.schema).map((name) => (state as Record<string, unknown>)[name]);
  if (values.includes(null) || !isWhollyKnown(values)) return undefined;
  return { data: encodeValue(object(identity.schema), state) };
}

/** The identity of an `import` block, which no validate call has seen. */
export function decodeIdentity({ schema }: AnyIdentity, { data }: IdentityData): Config<AnyFields> {
  const given = decodeValue(object(schema), data) as Config<AnyFields>;
  const problems = checkValue(object(schema), given).map(({ summary, detail }) => `${summary}: ${detail}`);
  if (problems.length > 0) throw new UserError("Invalid import identity", { reason: problems.join("\n") });
  return given;
}
