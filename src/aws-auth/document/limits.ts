import { UserError } from "../../support/user-error.ts";
import type { AwsAuthData } from "./types.ts";

/** What Kubernetes allows for all of a ConfigMap's values together. */
export const MAX_DATA_BYTES = 1024 * 1024;

/** Lists and mappings inside one another, aliases followed. An ordinary entry needs three. */
export const MAX_NESTING_DEPTH = 32;

/** Values that aliases may add to one data key. A long text counts once for every 64 characters. */
export const MAX_ALIAS_EXPANSION = 100_000;

/** Values added by aliases for each one written out. The authenticator itself gives up near 99. */
export const MAX_ALIAS_RATIO = 50;

export function assertFits(data: AwsAuthData, verb: "holds" | "would hold"): void {
  const bytes = Object.values(data).reduce((sum, text) => sum + Buffer.byteLength(text), 0);
  if (bytes <= MAX_DATA_BYTES) return;
  throw new UserError("aws-auth is too large", {
    reason: `aws-auth ${verb} ${bytes} bytes of data, and Kubernetes allows ${MAX_DATA_BYTES} (1 MiB).`,
    nextStep: "Remove mappings that are no longer used, or move some to access entries.",
  });
}
