import { lines } from "../../support/lists.ts";
import { UserError } from "../../support/user-error.ts";
import { KEEP_TAG } from "../tags.ts";
import { describeVerdict } from "../verdicts.ts";
import type { Sweep } from "./sweep.ts";

export function stillDeletingError(label: string, timeoutName: string): UserError {
  return new UserError(
    "EKS cluster is still being deleted",
    `The ${label} was still DELETING at the timeout, so nothing was cleaned up. Try again once it has gone, or raise ${timeoutName}.`,
  );
}

export function unfinishedError({ remaining }: Sweep, timeoutName: string): UserError {
  const summary = "The cluster's leftovers have not all gone";
  if (remaining.length === 0)
    return new UserError(
      summary,
      `Time ran out before two searches had found nothing. Try again, or raise ${timeoutName}.`,
    );
  return new UserError(
    summary,
    `These remained at the timeout. Remove what holds them and try again, or raise ${timeoutName}. To leave one where it is, give it the tag ${KEEP_TAG}.\n\n${lines(remaining.map(describeVerdict))}`,
  );
}

/** A failed request says nothing of how far the sweep had come. */
export function withRemaining(thrown: unknown, { remaining }: Sweep): unknown {
  if (!(thrown instanceof UserError) || remaining.length === 0) return thrown;
  const detail = `${thrown.message}\n\nThese remained at the last search:\n\n${lines(remaining.map(describeVerdict))}`;
  return new UserError(thrown.summary, detail, { cause: thrown.cause });
}
