import { UserError } from "../support/user-error.ts";
import type { EksCall } from "./client.ts";

export const CLEANUP_VARIABLE = "EKS_CLEANUP_ON_DESTROY";

/** A delete sees only old state, so the override for one that cannot finish has to come from the environment. */
export function isCleanupSkipped({ client }: EksCall): boolean {
  const value = client.environment[CLEANUP_VARIABLE];
  if (!value || value === "retain") return value === "retain";
  throw new UserError(`Invalid ${CLEANUP_VARIABLE}`, {
    reason: `It is ${JSON.stringify(value)}.`,
    nextStep: 'Set it to "retain", or unset it.',
  });
}

export function withRetainStep(thrown: unknown): unknown {
  const step = `To destroy this resource without cleaning up, set ${CLEANUP_VARIABLE}=retain.`;
  return thrown instanceof UserError ? thrown.withNextStep(step) : thrown;
}
