import { type Clock, jittered, sleep, within } from "../support/clock.ts";
import { SECOND } from "../support/duration.ts";
import { AttemptError } from "./attempt-error.ts";

export interface RetryOptions {
  readonly clock: Clock;
  readonly signal: AbortSignal;
  /** Asked before each attempt, since what is learnt may move it. */
  deadline(): number;
  onFailure?(failure: AttemptError, isNew: boolean): void;
}

export class RetryError extends Error {
  constructor(
    readonly failure: AttemptError,
    readonly timedOut: boolean,
  ) {
    super(failure.message);
  }
}

const PROBE_INTERVAL_MS = 200;
const DESCRIBE_INTERVAL_MS = 2 * SECOND;
const FIRST_BACKOFF_MS = 50;
const LONGEST_BACKOFF_MS = 5 * SECOND;
const LONGEST_CONFLICT_BACKOFF_MS = SECOND;
const LONGEST_RETRY_AFTER_MS = 10 * SECOND;
/** An attempt that was cut off sooner than this may only have met a slow link. */
const SHORTEST_CONCLUSIVE_ATTEMPT_MS = 5 * SECOND;

/** Repeats `attempt` while it throws an AttemptError that is still worth waiting out. Then throws RetryError. */
export async function retry<T>(options: RetryOptions, attempt: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const { clock, signal } = options;
  let last: AttemptError | undefined;
  let lastTookMs = 0;
  let since = 0;
  let repeats = 0;
  for (;;) {
    const started = clock.now();
    try {
      return await within(clock, options.deadline() - started, signal, attempt);
    } catch (failure) {
      signal.throwIfAborted();
      if (!(failure instanceof AttemptError)) throw failure;
      const now = clock.now();
      const left = options.deadline() - now;
      // An attempt that the deadline cut short says less than the one before it. Timers may fire a little early.
      const wasCutShort = left < 5 && now - started < Math.max(SHORTEST_CONCLUSIVE_ATTEMPT_MS, 2 * lastTookMs);
      if (last && wasCutShort) throw new RetryError(last, true);

      if (failure.kind === last?.kind) repeats += 1;
      else [since, repeats] = [now, 0];
      options.onFailure?.(failure, failure.message !== last?.message);
      [last, lastTookMs] = [failure, now - started];
      const retryLeft = since + failure.retryForMs - now;
      if (retryLeft <= 0) throw new RetryError(failure, false);
      await sleep(clock, Math.max(0, Math.min(pauseAfter(failure, repeats, clock), retryLeft, left)), signal);
      if (clock.now() >= options.deadline() - 5) throw new RetryError(failure, true);
    }
  }
}

function pauseAfter({ kind, stage, answer: { retryAfterMs } }: AttemptError, repeats: number, clock: Clock): number {
  if (retryAfterMs) return Math.min(retryAfterMs, LONGEST_RETRY_AFTER_MS);
  if (kind === "aws-unavailable" || kind === "busy" || stage === "request") {
    const longest = kind === "conflict" ? LONGEST_CONFLICT_BACKOFF_MS : LONGEST_BACKOFF_MS;
    return Math.min(FIRST_BACKOFF_MS * 2 ** repeats, longest) * (0.5 + clock.random());
  }
  return jittered(clock, stage === "describe" || stage === "status" ? DESCRIBE_INTERVAL_MS : PROBE_INTERVAL_MS);
}
