import { hasVpc } from "../../aws/ec2.ts";
import type { AwsOperation } from "../../cluster/aws-operation.ts";
import type { Cluster } from "../../cluster/cluster.ts";
import type { Clock } from "../../support/clock.ts";
import { SECOND } from "../../support/duration.ts";
import { poll } from "../../support/poll.ts";
import { isGoing, type LeftoverKind, labelOf, type Target, type Verdict } from "../kind.ts";
import { KINDS } from "../kinds/index.ts";
import { judge } from "../verdicts.ts";
import { type Deleted, Deleter } from "./deleter.ts";
import { Requests } from "./requests.ts";
import { Searcher } from "./search.ts";

/** `cluster-deleting` and `unfinished` are what the deadline found. */
export type SweepOutcome = "swept" | "cluster-exists" | "no-vpc" | "cluster-deleting" | "unfinished";

export interface SweepOptions {
  readonly vpcId: string;
  /** The caller's. */
  readonly account: string;
  onDeleted?(deleted: Deleted): void;
  /** Told after each search of what has yet to go. */
  onRemaining?(remaining: readonly Verdict[]): void;
}

interface Progress {
  listedAt: number;
  /** How many listings in a row found nothing to go. */
  emptyListings: number;
  clearSince?: number;
}

const EMPTY_SEARCHES_IN_A_ROW = 2;
const AFTER_PROGRESS_MS = 200;
const WHILE_WAITING_MS = SECOND;
const WHILE_CLUSTER_DELETES_MS = 2 * SECOND;
const LIST_AT_LEAST_EVERY_MS = 30 * SECOND;

/** Deletes what a cluster that is gone has left. What it did can be read afterwards, also when it has thrown. */
export class Sweep {
  /** From the last search. */
  verdicts: readonly Verdict[] = [];
  readonly target: Target;
  readonly requests: Requests;
  private readonly clock: Clock;
  private readonly searcher: Searcher;
  private readonly deleter: Deleter;
  private readonly progress = new Map<LeftoverKind, Progress>(
    KINDS.map((kind) => [kind, { listedAt: 0, emptyListings: 0 }]),
  );
  private pauseMs = 0;

  constructor(
    private readonly operation: AwsOperation<Cluster>,
    private readonly options: SweepOptions,
  ) {
    const { name, region, dependencies } = operation.place;
    this.target = { clusterName: name, region, vpcId: options.vpcId, account: options.account };
    this.clock = dependencies.clock;
    this.requests = new Requests(operation);
    this.deleter = new Deleter(this.requests, (deleted) => options.onDeleted?.(deleted));
    this.searcher = new Searcher(KINDS, this.target, this.requests, this.deleter);
  }

  get deleted(): Deleted[] {
    return [...this.deleter.deleted.values()];
  }

  /** Among the kinds that hold no network: what could not be looked for, or would not go, and why. */
  get problems(): string[] {
    return [
      ...Array.from(this.searcher.gaps, ([{ name }, cause]) => `could not look for ${name}s: ${cause}`),
      ...Array.from(this.deleter.failures, ([label, cause]) => `could not delete ${label}: ${cause}`),
    ];
  }

  get remaining(): Verdict[] {
    return this.verdicts.filter(isGoing).flatMap((verdict) => {
      if (verdict.action !== "delete") return [verdict];
      if (this.deleter.deleted.has(labelOf(verdict))) return [];
      if (!this.deleter.refused.has(labelOf(verdict))) return [verdict];
      const hint = verdict.kind.hiddenHolder ? `, as by ${verdict.kind.hiddenHolder}` : "";
      return [{ ...verdict, because: `${verdict.because}, and AWS says that it is in use${hint}` }];
    });
  }

  /** Searches once and changes nothing. False if there is no such VPC. */
  preview(): Promise<boolean> {
    return this.operation.explaining(async () => {
      if (!(await this.hasVpc())) return false;
      await this.search(KINDS);
      return true;
    });
  }

  run(): Promise<SweepOutcome> {
    const { signal, deadline } = this.operation;
    const polling = { clock: this.clock, signal, deadline };
    return this.operation.explaining(async () => {
      const cluster = await poll(
        { ...polling, intervalMs: () => WHILE_CLUSTER_DELETES_MS, isDone: (found) => found?.status !== "DELETING" },
        () => this.operation.findCluster(),
      );
      if (cluster) return cluster.status === "DELETING" ? "cluster-deleting" : "cluster-exists";
      // The VPC outlives this sweep, so without it the region or the id is wrong, and so may "gone" be.
      if (!(await this.hasVpc())) return "no-vpc";
      return poll({ ...polling, intervalMs: () => this.pauseMs, isDone: (outcome) => outcome !== "unfinished" }, () =>
        this.round(),
      );
    });
  }

  private async round(): Promise<SweepOutcome> {
    const listed = KINDS.filter((kind) => this.isDue(kind));
    await this.search(listed);
    // What has come free was listed too long ago to be deleted on that evidence.
    const stale = KINDS.filter((kind) => !listed.includes(kind) && this.has(kind, "delete"));
    if (stale.length > 0) await this.search([...stale, ...KINDS.filter(({ isVolatile }) => isVolatile)]);
    if (KINDS.every((kind) => this.isClear(kind))) return "swept";

    const isFresh = ({ kind }: Verdict): boolean => listed.includes(kind) || stale.includes(kind);
    const doomed = this.remaining.filter((verdict) => verdict.action === "delete" && isFresh(verdict));
    // Asked after the search: had that found anything of a successor's, the successor would exist by now.
    if (doomed.length > 0 && (await this.operation.findCluster())) return "cluster-exists";
    const before = this.deleter.deleted.size;
    await this.deleter.deleteAll(doomed);
    const isWaiting = this.deleter.deleted.size === before && this.verdicts.some(isGoing);
    this.pauseMs = isWaiting ? WHILE_WAITING_MS : AFTER_PROGRESS_MS;
    return "unfinished";
  }

  /** Listing a region's load balancers is slow, so a kind is listed again only when that can change something. */
  private isDue(kind: LeftoverKind): boolean {
    const { listedAt = 0 } = this.progress.get(kind) ?? {};
    if (kind.isVolatile || this.remaining.some((each) => each.kind === kind && each.action === "delete")) return true;
    if (this.has(kind, "wait")) return this.clock.now() - listedAt > LIST_AT_LEAST_EVERY_MS;
    return !this.isClear(kind);
  }

  private isClear(kind: LeftoverKind): boolean {
    return (this.progress.get(kind)?.emptyListings ?? 0) >= EMPTY_SEARCHES_IN_A_ROW;
  }

  private has(kind: LeftoverKind, action: Verdict["action"]): boolean {
    return this.verdicts.some((each) => each.kind === kind && each.action === action);
  }

  private async search(due: readonly LeftoverKind[]): Promise<void> {
    const awaited = this.verdicts.filter(({ action }) => action === "wait").map(({ resource }) => resource);
    await this.searcher.search(due, new Set(awaited));
    const now = this.clock.now();
    const clearForMs = (kindName: string): number =>
      now - ([...this.progress].find(([{ name }]) => name === kindName)?.[1].clearSince ?? now);
    this.verdicts = judge(this.searcher.inventory, { target: this.target, clearForMs });
    for (const [kind, progress] of this.progress) {
      const isClear = !this.has(kind, "delete") && !this.has(kind, "wait");
      if (due.includes(kind)) progress.listedAt = now;
      progress.emptyListings = isClear ? progress.emptyListings + Number(due.includes(kind)) : 0;
      progress.clearSince = isClear ? (progress.clearSince ?? now) : undefined;
    }
    this.options.onRemaining?.(this.remaining);
  }

  private hasVpc(): Promise<boolean> {
    return hasVpc(this.requests.untilDeadline, this.target.vpcId);
  }
}
