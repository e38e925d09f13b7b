import { allLines } from "../../support/lists.ts";
import { UserError } from "../../support/user-error.ts";
import { describeItem, type Item } from "../kind.ts";
import { KEEP_TAG } from "../tags.ts";

export const TOO_SLOW = "AWS is too slow to read and delete it within five seconds";

export function stillDeletingError(label: string, timeoutName: string): UserError {
  return new UserError("EKS cluster is still being deleted", {
    reason: `The ${label} was still DELETING at the timeout, so nothing was cleaned up.`,
    nextStep: `Try again once it has gone, or raise ${timeoutName}.`,
  });
}

export function unfinishedError(remaining: readonly Item[], timeoutName: string): UserError {
  const summary = "The cluster's leftovers have not all gone";
  const nextStep = remaining.some(({ state, lastError }) => state === "delete" && lastError === TOO_SLOW)
    ? "Try again from a machine with a faster connection to AWS."
    : `Try again, or raise ${timeoutName}.`;
  if (remaining.length === 0)
    return new UserError(summary, { reason: "Time ran out before two searches had found nothing.", nextStep });
  return new UserError(summary, {
    reason: `These remained at the timeout:\n\n${allLines(remaining.map(describeItem))}`,
    nextStep: `${nextStep} To leave one where it is, give it the tag ${KEEP_TAG}.`,
  });
}

/** A failed request says nothing of how far the sweep had come. */
export function withRemaining(thrown: unknown, remaining: readonly Item[]): unknown {
  if (!(thrown instanceof UserError) || remaining.length === 0) return thrown;
  const left = `These remained at the last search:\n\n${allLines(remaining.map(describeItem))}`;
  return thrown.with({ details: [thrown.fields.details, left].filter(Boolean).join("\n\n") });
}
