import type { ClusterDescription } from "../aws/index.ts";
import { type Endpoint, KubernetesApi, type Transport } from "../kubernetes/index.ts";
import { sleep } from "../support/clock.ts";
import { SECOND } from "../support/duration.ts";
import { type Dependencies, type KubernetesOverride, overrideFor } from "./dependencies.ts";
import { caPemOf, parseHost } from "./description.ts";
import { Region } from "./region.ts";

// Reusing a token lets the API server answer from its cache; credentials are renewed well before this matters.
const TOKEN_REUSE_MS = 30 * SECOND;
const NOT_FOUND_IN_A_ROW = 3;
const BETWEEN_NOT_FOUND_MS = 250;

/** One cluster, by name and region, with what this process has learnt about it. */
export class Cluster extends Region {
  readonly override: KubernetesOverride | undefined;
  /** The uid under which the API last accepted our token, until something fails. */
  confirmedUid: string | undefined;
  /** The uids that eks_cluster_ready has given out. A uid is a hash, so nothing else tells whose it is. */
  readonly issuedUids = new Set<string>();
  private kept: { uid: string; byClass: Map<object, unknown> } | undefined;
  private described: { at: number; reply: Promise<ClusterDescription | undefined> } | undefined;
  private connection: { key: string; transport: Promise<Transport> } | undefined;
  private signed: { token: string; reuseUntil: number } | undefined;

  constructor(
    dependencies: Dependencies,
    readonly name: string,
    region: string,
  ) {
    super(dependencies, region);
    this.override = overrideFor(dependencies.settings, name, region);
  }

  override get label(): string {
    return `cluster ${JSON.stringify(this.name)} in ${this.region}`;
  }

  /** The one instance of a class that this cluster's users share. A replaced cluster, with another uid, gets a new one. */
  shared<T>(Class: new () => T, uid: string): T {
    if (this.kept?.uid !== uid) this.kept = { uid, byClass: new Map() };
    const { byClass } = this.kept;
    if (!byClass.has(Class)) byClass.set(Class, new Class());
    return byClass.get(Class) as T;
  }

  /** Whether `kubernetes` blocks send the requests for both clusters to one server, which can be only one of them. */
  sharesAddressWith({ override: other }: Cluster): boolean {
    const { host, tlsServerName, proxyUrl } = this.override ?? {};
    if (!host || !other?.host) return false;
    const isSameHost = parseHost(host)?.href === parseHost(other.host)?.href;
    return isSameHost && tlsServerName === other.tlsServerName && proxyUrl === other.proxyUrl;
  }

  /**
   * Undefined only once EKS has said not-found three times in a row, so callers may take it for "gone".
   * With `maxAgeMs`, callers share a recent answer or one on its way. A failure or an absence is never kept.
   */
  describe(signal: AbortSignal, maxAgeMs = 0): Promise<ClusterDescription | undefined> {
    const at = this.dependencies.clock.now();
    if (this.described && at - this.described.at < maxAgeMs) return this.described.reply;
    const reply = this.describeOrConfirmAbsent(signal);
    const forget = (): void => {
      this.described = undefined;
    };
    this.described = { at, reply };
    reply.then((description) => description ?? forget(), forget);
    return reply;
  }

  /** Undefined until EKS has published both an address and a CA. There is no default for either. */
  endpoint(description: ClusterDescription): Endpoint | undefined {
    const host = this.override?.host ?? description.endpoint;
    const url = host && parseHost(host)?.href.replace(/\/$/, "");
    const ca = this.override?.caCertificate ?? caPemOf(description);
    return url && ca
      ? { url, ca, serverName: this.override?.tlsServerName, proxyUrl: this.override?.proxyUrl }
      : undefined;
  }

  async api(description: ClusterDescription, endpoint: Endpoint, signal: AbortSignal): Promise<KubernetesApi> {
    const key = `${endpoint.url} ${endpoint.ca}`;
    if (this.connection?.key !== key) this.connection = { key, transport: this.dependencies.connect(endpoint) };
    return new KubernetesApi(await this.connection.transport, () => this.token(description, signal), signal);
  }

  /** After a failure, the next attempt probes again, with a new token. */
  forgetAccess(): void {
    this.confirmedUid = undefined;
    this.signed = undefined;
  }

  private async describeOrConfirmAbsent(signal: AbortSignal): Promise<ClusterDescription | undefined> {
    const { clock } = this.dependencies;
    const { describeCluster } = await import("../aws/eks.ts");
    for (let answers = 1; ; answers++) {
      const description = await describeCluster(this.aws(signal), this.name);
      if (description || answers === NOT_FOUND_IN_A_ROW) return description;
      // If the signal ends the pause, the next call reports that as it would any call that was cut short.
      await sleep(clock, BETWEEN_NOT_FOUND_MS, signal).catch(() => {});
    }
  }

  private async token(description: ClusterDescription, signal: AbortSignal): Promise<string> {
    if (this.override?.token) return this.override.token;
    const now = this.dependencies.clock.now();
    if (this.signed && now < this.signed.reuseUntil) return this.signed.token;
    const { token, expiresAt } = await this.aws(signal).signClusterToken(description.tokenAudience);
    this.signed = { token, reuseUntil: Math.min(now + TOKEN_REUSE_MS, expiresAt - TOKEN_REUSE_MS) };
    return token;
  }
}
