import type { Aws } from "../aws/index.ts";
import type { Dependencies } from "./dependencies.ts";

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
}
