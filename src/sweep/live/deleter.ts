import { failedWith } from "../../aws/index.ts";
import { describeEach } from "../../aws/paging.ts";
import { lastFailureOf } from "../../cluster/explain.ts";
import { SECOND } from "../../support/duration.ts";
import { type Deleted, type Item, isOptional, type Kind } from "../kind.ts";
import { causeOf, OutOfTime, type Requests } from "./requests.ts";
import { TOO_SLOW } from "./sweep-messages.ts";

/** No request leaves once its evidence is this old, which gives it half a second to arrive within the promised five. */
const EVIDENCE_MS = 4.5 * SECOND;
const PATIENCE_WITH_OPTIONAL_MS = 20 * SECOND;

/** Deletes items that have just been read, and records what came of each. */
export class Deleter {
  /** By kind and id. */
  readonly deleted = new Map<string, Deleted>();
  /** The first failure that the sweep cannot go on from. */
  failure: unknown;
  private readonly batchSizes = new Map<Kind, number>();
  private readonly failingSince = new Map<Item, number>();
  private readonly deniedOnce = new Set<Item>();

  constructor(
    private readonly aws: Requests,
    private readonly onDeleted: (deleted: Deleted) => void,
  ) {}

  /** It shrinks while the evidence expires before a whole batch has gone, as on a slow link. */
  batchSizeOf(kind: Kind): number {
    return this.batchSizes.get(kind) ?? kind.batchSize;
  }

  /** `evidenceAt` is when the read of these items, or the question to EKS, began, whichever was first. */
  async delete(kind: Kind, items: readonly Item[], evidenceAt: number): Promise<void> {
    const aws = this.aws.with({ timeoutMs: evidenceAt + EVIDENCE_MS - this.aws.clock.now() });
    // One that is protected fails its whole request, so those that were refused go alone.
    const together = items.filter(({ refusal }) => kind.deletion?.isEnding && !refusal);
    const requests = [together, ...items.filter((each) => !together.includes(each)).map((each) => [each])];
    await describeEach(requests, (batch) =>
      this.send(kind, batch, aws).catch((thrown: unknown) => this.fail(kind, batch, thrown)),
    );
    const size = this.batchSizeOf(kind);
    const hasExpired = aws.clock.now() >= aws.deadline - 5;
    this.batchSizes.set(kind, hasExpired ? Math.ceil(size / 2) : Math.min(size + 1, kind.batchSize));
    // No smaller batch is left to try.
    if (hasExpired && size === 1) for (const item of items) this.expire(item);
  }

  /** After a read, which may show that a request has worked although its reply was lost. */
  notice(item: Item): void {
    if (item.deletion === "asked" && (item.isMissing || item.kind.deletion?.isEnding?.(item.resource)))
      this.accept(item);
  }

  private async send(kind: Kind, batch: readonly Item[], aws: Requests): Promise<void> {
    const [first, ...others] = batch.map(({ resource }) => resource);
    if (!first || !kind.deletion || aws.clock.now() >= aws.deadline) return;
    for (const item of batch) item.deletion = "asked";
    const outcome = await kind.deletion.send(aws, [first, ...others], (kind, id) => this.record({ kind, id }));
    for (const item of batch) {
      // "Gone" is also what the repeat of a request gets when the reply to the first was lost.
      if (outcome === "deleted" || (outcome === "gone" && batch.length === 1)) this.accept(item);
      else if (isOptional(kind)) Object.assign(item, { hasFailed: true, lastError: "AWS says that it is in use" });
      else Object.assign(item, { refusal: { heldMs: item.heldMs }, deletion: batch.length > 1 ? "asked" : undefined });
    }
  }

  private fail(kind: Kind, batch: readonly Item[], thrown: unknown): void {
    if (thrown instanceof OutOfTime) return;
    const lastError = causeOf(thrown);
    const isOutage = lastFailureOf(thrown)?.kind === "aws-unavailable";
    for (const item of batch) {
      item.lastError = lastError;
      if (!isOutage) item.deletion = undefined;
      const isPatienceOver = this.noteFailure(item);
      // What has just gone has no tags, so a scoped policy denies its deletion. The next read tells which it was.
      if (failedWith(thrown, "denied") && !this.deniedOnce.has(item)) this.deniedOnce.add(item);
      else if (isOptional(kind)) item.hasFailed = !isOutage || isPatienceOver;
      else if (!isOutage) this.failure ??= thrown;
    }
  }

  private expire(item: Item): void {
    if (item.deletion === "accepted") return;
    item.lastError ??= TOO_SLOW;
    if (this.noteFailure(item) && isOptional(item.kind)) item.hasFailed = true;
  }

  /** True once the item has been failing for longer than one that cannot block the destroy is worth. */
  private noteFailure(item: Item): boolean {
    const now = this.aws.clock.now();
    const since = this.failingSince.get(item) ?? now;
    this.failingSince.set(item, since);
    return now - since > PATIENCE_WITH_OPTIONAL_MS;
  }

  private accept(item: Item): void {
    Object.assign(item, { deletion: "accepted", refusal: undefined });
    if (!item.kind.deletion?.isEnding) item.goneAt ??= this.aws.clock.now();
    this.record({ kind: item.kind.name, id: item.resource.id, isExpected: item.ownership.isExpected });
  }

  private record(deleted: Deleted): void {
    const label = `${deleted.kind} ${deleted.id}`;
    if (this.deleted.has(label)) return;
    this.deleted.set(label, deleted);
    this.onDeleted(deleted);
  }
}
