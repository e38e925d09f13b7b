import { TokenBucket } from "limiter";
import type { AwsCall } from "./calls.ts";

/** Rate limits are the account's, and production's controllers share them. Work that only waits takes under half. */
export type Pace = "working" | "waiting";

interface Limit {
  readonly name: string;
  readonly burst: number;
  readonly perSecond: number;
}

/** Of a limit's burst and of its refill rate. */
const SHARES: Readonly<Record<Pace, readonly [number, number]>> = { working: [0.75, 0.97], waiting: [0.05, 0.4] };

const LARGER_BURST = ["DeleteNetworkInterface", "DeleteVolume", "TerminateInstances"];

/** Keeps one region's calls under the token buckets that AWS publishes. */
export class Pacer {
  private readonly buckets = new Map<string, TokenBucket>();

  async awaitTurn(call: AwsCall, pace: Pace): Promise<void> {
    for (const limit of limitsOf(call)) {
      if (pace === "waiting") await this.bucket(limit, pace).removeTokens(1);
      await this.bucket(limit, "working").removeTokens(1);
    }
  }

  private bucket({ name, burst, perSecond }: Limit, pace: Pace): TokenBucket {
    const key = `${name} ${pace}`;
    const known = this.buckets.get(key);
    if (known) return known;
    const [ofBurst, ofRate] = SHARES[pace];
    const bucketSize = Math.max(1, burst * ofBurst);
    const bucket = new TokenBucket({ bucketSize, tokensPerInterval: perSecond * ofRate, interval: "second" });
    bucket.content = bucketSize;
    this.buckets.set(key, bucket);
    return bucket;
  }
}

function limitsOf({ service, name, action }: AwsCall): Limit[] {
  const isRead = /^(Describe|List|Get)/.test(name);
  // EC2 has a bucket for each action.
  if (service === "ec2")
    return [{ name: action, burst: isRead || LARGER_BURST.includes(name) ? 100 : 50, perSecond: isRead ? 20 : 5 }];
  // Each of ELB's two APIs has one for all calls, and one for changes. The other services publish none.
  const all = { name: service, burst: 40, perSecond: 10 };
  return isRead ? [all] : [{ name: `${service} changes`, burst: 20, perSecond: 3 }, all];
}
