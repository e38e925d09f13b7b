import { numbered, type Params } from "./service.ts";

export interface Rate {
  burst: number;
  perSecond: number;
}

/** What one call takes from one bucket. */
export interface Charge extends Rate {
  bucket: string;
  tokens: number;
}

const rate = (burst: number, perSecond: number): Rate => ({ burst, perSecond });

/** docs.aws.amazon.com/elasticloadbalancing/latest/userguide/elb-api-throttling.html. Each API version has its own. */
const ELB = { account: rate(40, 10), read: rate(200, 50), write: rate(20, 3) };

/** docs.aws.amazon.com/ec2/latest/devguide/ec2-api-throttling.html. Each action has its own. */
const EC2 = { read: rate(100, 20), unfiltered: rate(50, 10), write: rate(50, 5), terminated: rate(1000, 20) };
const EC2_UNCATEGORIZED: Record<string, Rate> = {
  CreateLaunchTemplateVersion: rate(100, 5),
  CreateNatGateway: rate(10, 1),
  CreateTags: rate(100, 10),
  DeleteNatGateway: rate(10, 1),
  DeleteNetworkInterface: rate(100, 5),
  DeleteTags: rate(100, 10),
  DeleteVolume: rate(100, 5),
  ModifyLaunchTemplate: rate(100, 5),
  TerminateInstances: rate(100, 5),
};
const DEARER_UNFILTERED = /^Describe(Instances|NetworkInterfaces|SecurityGroups|Volumes)$/;

export const isRead = (action: string) => /:(Describe|Get|List)/.test(action);

/**
 * The buckets that AWS publishes for a call. `pageSize` is the lab's own: a page that AWS would have sent along with
 * the one before it costs only its share of a call.
 */
export function chargesOf(action: string, params: Params, pageSize = Infinity): Charge[] {
  const [service, name = ""] = action.split(":");
  const category = isRead(action) ? "read" : "write";
  const share = (token: unknown, size: number) => (token ? Math.min(1, pageSize / size) : 1);
  if (service === "elasticloadbalancing") {
    const tokens = share(params.Marker, params.PageSize ?? 400);
    const kinds = ["account", category] as const;
    return kinds.map((kind) => ({ bucket: `elb ${params.Version} ${kind}`, ...ELB[kind], tokens }));
  }
  if (service !== "ec2") return [];
  const tokens = share(params.NextToken, params.MaxResults ?? 1000);
  if (DEARER_UNFILTERED.test(name) && !Object.keys(params).some((key) => /\.1\b|^MaxResults$/.test(key)))
    return [{ bucket: `${action} unfiltered`, ...EC2.unfiltered, tokens }];
  const requests = { bucket: action, ...(EC2_UNCATEGORIZED[name] ?? EC2[category]), tokens };
  if (name !== "TerminateInstances") return [requests];
  return [
    requests,
    { bucket: `${action} instances`, ...EC2.terminated, tokens: numbered(params, "InstanceId").length },
  ];
}

/** Token buckets, each full when first used. */
export class Buckets {
  readonly #levels = new Map<string, { tokens: number; at: number }>();

  /** Takes from all of the buckets, or from none if one is short. */
  take(charges: Charge[], scope = "", now = Date.now()): boolean {
    const levels = charges.map(({ bucket, burst, perSecond, tokens: cost }) => {
      const key = `${scope} ${bucket}`;
      const { tokens, at } = this.#levels.get(key) ?? { tokens: burst, at: now };
      return [key, { tokens: Math.min(burst, tokens + ((now - at) / 1000) * perSecond) - cost, at: now }] as const;
    });
    if (levels.some(([, { tokens }]) => tokens < 0)) return false;
    for (const [key, level] of levels) this.#levels.set(key, level);
    return true;
  }
}

/** Sums the charges of many calls, by bucket. */
export function totalsOf(calls: { action: string; params: Params }[], pageSize?: number): Charge[] {
  const totals = new Map<string, Charge>();
  for (const charge of calls.flatMap(({ action, params }) => chargesOf(action, params, pageSize)))
    totals.set(charge.bucket, { ...charge, tokens: charge.tokens + (totals.get(charge.bucket)?.tokens ?? 0) });
  return [...totals.values()];
}
