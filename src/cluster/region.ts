import type { Aws } from "../aws/index.ts";
import { within } from "../support/clock.ts";
import { SECOND } from "../support/duration.ts";
import type { Dependencies } from "./dependencies.ts";

const OPTIONAL_CALL_MS = 3 * SECOND;

/** One region, as the provider's identity sees it. */
export class Region {
  constructor(
    readonly dependencies: Dependencies,
    readonly region: string,
  ) {}

  get label(): string {
    return `the region ${this.region}`;
  }

  aws(signal: AbortSignal): Aws {
    return this.dependencies.aws.in(this.region, signal);
  }

  /** For an answer that only improves a message. Undefined if the work fails or is slow. */
  tryInAws<T>(
    signal: AbortSignal,
    work: (aws: Aws, signal: AbortSignal) => Promise<T>,
    timeoutMs = OPTIONAL_CALL_MS,
  ): Promise<T | undefined> {
    return within(this.dependencies.clock, timeoutMs, signal, (limited) => work(this.aws(limited), limited)).catch(
      () => undefined,
    );
  }
}
