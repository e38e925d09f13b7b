import { type Clock, sleep } from "../support/clock.ts";

const CONSECUTIVE_SUCCESSES = 3;
const BETWEEN_PROBES_MS = 50;

/**
 * Whether `probe` passes: once for a settled cluster, else a few times in a row. Several servers stand behind an
 * endpoint, and they come up and learn of new rights one by one, so one success does not show that all are ready.
 */
export async function passesConsecutively(
  clock: Clock,
  isSettled: boolean,
  signal: AbortSignal,
  probe: () => Promise<boolean>,
): Promise<boolean> {
  for (let passed = 0; passed < (isSettled ? 1 : CONSECUTIVE_SUCCESSES); passed++) {
    if (passed > 0) await sleep(clock, BETWEEN_PROBES_MS, signal);
    if (!(await probe())) return false;
  }
  return true;
}
