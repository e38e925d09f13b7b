import { setTimeout as sleep } from "node:timers/promises";
import type { Aws } from "../../src/aws/index.ts";
import { MINUTE, SECOND } from "../../src/support/duration.ts";
import type { Results } from "./results.ts";
import type { Target, Terraform } from "./terraform.ts";

/** Set by the lab for the suite that it starts. */
export const ON_LAB_VARIABLE = "EKS_ACCEPTANCE_ON_LAB";

export interface Timing {
  readonly pollMs: number;
  /** For a change to aws-auth to reach the authenticator. Over a second, so that the next token is a new one. */
  readonly settleMs: number;
  /** For what has to happen, such as a node joining. */
  readonly deadlineMs: number;
  readonly podMs: number;
}

export const AWS_TIMING: Timing = { pollMs: SECOND, settleMs: 20 * SECOND, deadlineMs: 10 * MINUTE, podMs: 6 * MINUTE };
export const LAB_TIMING: Timing = { pollMs: 250, settleMs: 1100, deadlineMs: MINUTE, podMs: 0 };

/** What every part of one run shares. */
export interface Suite extends Target {
  readonly partition: string;
  readonly aws: Aws;
  readonly terraform: Terraform;
  readonly timing: Timing;
  readonly results: Results;
  /** Ctrl-C. It ends waits, and never a request or a Terraform command. */
  readonly interrupt: AbortSignal;
}

export function roleArn({ partition, account, name }: Suite, role: string): string {
  return `arn:${partition}:iam::${account}:role/${name}-${role}`;
}

/** Asks until the answer is truthy or the time is up, and gives the last answer. Only the last failure is thrown. */
export async function until<T>(suite: Suite, ask: () => Promise<T>, ms = suite.timing.deadlineMs): Promise<T> {
  const deadline = Date.now() + ms;
  while (Date.now() < deadline) {
    const answer = await ask().catch(() => undefined);
    if (answer) return answer;
    await sleep(suite.timing.pollMs, undefined, { signal: suite.interrupt });
  }
  return ask();
}

/** Takes samples for as long as `work` runs. A sample that fails is skipped. */
export async function whileSampling<T>(
  intervalMs: number,
  sample: () => Promise<unknown>,
  work: () => Promise<T>,
): Promise<T> {
  const done = new AbortController();
  async function repeat(): Promise<void> {
    while (!done.signal.aborted) {
      await sample().catch(() => {});
      await sleep(intervalMs, undefined, { signal: done.signal }).catch(() => {});
    }
  }
  const sampling = repeat();
  try {
    return await work();
  } finally {
    done.abort();
    await sampling;
  }
}
