import { setMaxListeners } from "node:events";
import type { ClusterConnection } from "../../cluster/operation.ts";
import { sleep } from "../../support/clock.ts";
import { SECOND } from "../../support/duration.ts";
import { Queue, unlessAborted } from "../../support/queue.ts";
import type { NodeInventory } from "../node-guard.ts";
import { NodeInventoryReader } from "./node-inventory.ts";

// Terraform starts resources in bursts, so a moment's delay saves most of the inventories.
const BATCH_DELAY_MS = 100;
const REFRESH_REUSE_MS = 30 * SECOND;

interface Batch {
  readonly inventory: Promise<NodeInventory>;
  /** Aborted once nobody waits any more. One resource's deadline must not fail the others. */
  readonly cancel: AbortController;
  waiting: number;
  startedAt?: number;
}

/** The node inventories of one cluster, shared by all the resources in this process. */
export class SharedInventory {
  private readonly reader = new NodeInventoryReader();
  private readonly queue = new Queue();
  private latest: Batch | undefined;

  /** For a write: an inventory that begins after this call, so that it has every node that exists by now. */
  takeFresh(connection: ClusterConnection): Promise<NodeInventory> {
    return this.join(connection, (startedAt) => startedAt === undefined);
  }

  /** For a refresh, which removes nothing: the apply that follows takes its own. */
  takeRecent(connection: ClusterConnection): Promise<NodeInventory> {
    const now = connection.cluster.dependencies.clock.now();
    return this.join(connection, (startedAt = now) => now - startedAt < REFRESH_REUSE_MS);
  }

  private async join(
    connection: ClusterConnection,
    accepts: (startedAt: number | undefined) => boolean,
  ): Promise<NodeInventory> {
    const batch = this.latest && accepts(this.latest.startedAt) ? this.latest : this.schedule(connection);
    batch.waiting += 1;
    try {
      const inventory = await unlessAborted(batch.inventory, connection.signal);
      if (inventory.gaps.some((gap) => gap.retryable)) this.forget(batch);
      return inventory;
    } catch (error) {
      this.forget(batch);
      throw error;
    } finally {
      batch.waiting -= 1;
      if (batch.waiting === 0) batch.cancel.abort();
    }
  }

  private schedule({ cluster, description, api }: ClusterConnection): Batch {
    const { clock } = cluster.dependencies;
    const cancel = new AbortController();
    const { signal } = cancel;
    setMaxListeners(0, signal);
    const inventory = this.queue.run(signal, async () => {
      await sleep(clock, BATCH_DELAY_MS, signal);
      batch.startedAt = clock.now();
      const endpoint = cluster.endpoint(description);
      const ownApi = endpoint ? await cluster.api(description, endpoint, signal) : api;
      return this.reader.take({ cluster, description, api: ownApi, aws: cluster.aws(signal), signal });
    });
    const batch: Batch = { inventory, cancel, waiting: 0 };
    this.latest = batch;
    return batch;
  }

  private forget(batch: Batch): void {
    if (this.latest === batch) this.latest = undefined;
  }
}
