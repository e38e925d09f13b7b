import type { ResourceInstance } from "../../provider/index.ts";
import type { Schema } from "./schema.ts";
import type { VolumeRecord } from "./volume-record.ts";

export interface PrivateState {
  readonly version: typeof VERSION;
  /** EKS has been seen to have this cluster in this VPC, so its absence means that it was deleted. */
  readonly seen?: boolean;
  /** In the plan of a deletion, and in state after that has failed. */
  readonly volumes?: VolumeRecord;
}

const VERSION = 1;

/** State from 0.2.0, a tainted instance and a newer format all read as empty, which only makes a destroy more careful. */
export function privateStateOf({ privateState }: ResourceInstance<Schema>): PrivateState {
  const stored = privateState as PrivateState | null | undefined;
  return stored?.version === VERSION ? stored : { version: VERSION };
}

export function withRecordChanged(
  instance: ResourceInstance<Schema>,
  change: (record: VolumeRecord) => VolumeRecord | undefined,
): ResourceInstance<Schema> {
  const stored = privateStateOf(instance);
  return stored.volumes ? { ...instance, privateState: { ...stored, volumes: change(stored.volumes) } } : instance;
}
