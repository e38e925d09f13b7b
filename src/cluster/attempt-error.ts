import { AwsError } from "../aws/index.ts";
import { ConnectionError, type StatusDetails, StatusError } from "../kubernetes/index.ts";
import { SECOND } from "../support/duration.ts";

/** The steps on the way to a cluster, in order. `request` is our own work, once the API has let us in. */
export const STAGES = [
  "credentials",
  "describe",
  "status",
  "proxy",
  "dns",
  "tcp",
  "tls",
  "health",
  "access",
  "request",
] as const;
export type Stage = (typeof STAGES)[number];

export const FAILURE_KINDS = [
  "no-credentials",
  "aws-denied",
  "aws-unavailable",
  "aws-refused",
  "absent",
  "deleting",
  "failed",
  "creating",
  "other-endpoint",
  "unreachable",
  "rejected",
  "unhealthy",
  "unauthorized",
  "forbidden",
  "not-admin",
  "admission-denied",
  "webhook-down",
  "busy",
  "conflict",
  "not-served",
  "refused",
] as const;
export type FailureKind = (typeof FAILURE_KINDS)[number];

// For how long a failure is retried: "not yet" until the deadline, and "never" not at all.
export const NOT_YET = Number.POSITIVE_INFINITY;
export const NEVER = 0;
/** Long enough for AWS's eventual consistency, short enough to read as "at once". */
export const SHORT_RETRY_MS = 3 * SECOND;
const RESOLVER_RETRY_MS = 30 * SECOND;
/** Time for a webhook's pod to restart. With the last attempt, which may hang, it comes to about a minute. */
const WEBHOOK_RETRY_MS = 45 * SECOND;

/** One failed attempt, and for how long the same failure is worth retrying. */
export class AttemptError extends Error {
  constructor(
    readonly kind: FailureKind,
    readonly stage: Stage,
    cause: string,
    readonly retryForMs: number,
    readonly answer: StatusDetails = {},
  ) {
    super(cause);
  }
}

/** Sorts what a client threw during `stage`. Anything else is not for retrying, and is thrown on. */
export function toAttemptError(thrown: unknown, stage: Stage, accessGraceMs: number): AttemptError {
  if (thrown instanceof AttemptError) return thrown;
  if (thrown instanceof AwsError) return fromAws(thrown, stage);
  if (thrown instanceof StatusError) return fromStatus(thrown, stage, accessGraceMs);
  if (!(thrown instanceof ConnectionError)) throw thrown;
  const reached = thrown.stage === "reply" ? stage : thrown.stage;
  // A wrong certificate can be transient, as after a CA rotation, but is never trusted meanwhile.
  if (thrown.rejected) return new AttemptError("rejected", reached, thrown.message, accessGraceMs);
  return new AttemptError("unreachable", reached, thrown.message, NOT_YET);
}

function fromAws({ failure, message, action }: AwsError, stage: Stage): AttemptError {
  // The cluster went between two calls, or EKS answered wrongly once. The next attempt's DescribeCluster tells which.
  if (failure === "not-found" && action?.startsWith("eks:"))
    return new AttemptError("absent", "describe", message, SHORT_RETRY_MS);
  switch (failure) {
    case "credentials":
      return new AttemptError("no-credentials", "credentials", message, NEVER);
    case "denied":
      return new AttemptError("aws-denied", stage, message, NEVER);
    case "transient":
      return new AttemptError("aws-unavailable", stage, message, NOT_YET);
    case "no-such-host":
      return new AttemptError("aws-unavailable", stage, message, RESOLVER_RETRY_MS);
    default:
      return new AttemptError("aws-refused", stage, message, NEVER);
  }
}

function fromStatus({ status, message, details }: StatusError, stage: Stage, accessGraceMs: number): AttemptError {
  const { retryAfterMs, objectName, admission } = details;
  if (admission?.denied) return new AttemptError("admission-denied", stage, message, NEVER, { admission });
  if (admission)
    return new AttemptError("webhook-down", stage, message, Math.min(WEBHOOK_RETRY_MS, accessGraceMs), { admission });
  if (status === 429) return new AttemptError("busy", stage, message, NOT_YET, { retryAfterMs });
  if (status >= 500 || status === 408) return new AttemptError("unhealthy", stage, message, NOT_YET);
  // A booting server refuses even its health checks until its roles exist.
  if (stage === "health")
    return new AttemptError("unhealthy", stage, message, status === 401 || status === 403 ? NOT_YET : accessGraceMs);
  if (status === 401) return new AttemptError("unauthorized", "access", message, accessGraceMs);
  if (status === 403) return new AttemptError("forbidden", "access", message, accessGraceMs);
  // Someone wrote or deleted first, or a page token went stale.
  if (status === 409 || status === 410) return new AttemptError("conflict", stage, message, NOT_YET);
  // The object was deleted under a write; or its kind is unknown, or something other than the API is answering.
  if (status === 404)
    return new AttemptError(
      objectName ? "conflict" : "not-served",
      stage,
      message,
      Math.max(accessGraceMs, SHORT_RETRY_MS),
    );
  return new AttemptError("refused", stage, message, NEVER, { isImmutable: details.isImmutable });
}
