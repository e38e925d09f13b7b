import { listAccessEntryArns } from "../../aws/access-entries.ts";
import { failedWith } from "../../aws/index.ts";
import { hasAccessEntries } from "../../cluster/description.ts";
import type { ClusterConnection } from "../../cluster/operation.ts";
import { within } from "../../support/clock.ts";
import { SECOND } from "../../support/duration.ts";
import { roleKey } from "../declared.ts";
import type { MappingKey } from "../mapping.ts";

const OVERRIDES_TIMEOUT_MS = 3 * SECOND;

/** The principals for which an access entry overrides aws-auth, or undefined if we may not know. */
export async function findAccessEntryKeys({
  aws,
  cluster,
  description,
}: ClusterConnection): Promise<ReadonlySet<MappingKey> | undefined> {
  if (!hasAccessEntries(description)) return new Set();
  try {
    return new Set((await listAccessEntryArns(aws, cluster.name)).map(roleKey));
  } catch (error) {
    if (failedWith(error, "denied")) return undefined;
    throw error;
  }
}

/** The same for a mere warning, which is not worth a wait or a failure. */
export function findOverrides(connection: ClusterConnection): Promise<ReadonlySet<MappingKey> | undefined> {
  const { cluster, signal } = connection;
  const list = (limited: AbortSignal) => findAccessEntryKeys({ ...connection, aws: cluster.aws(limited) });
  return within(cluster.dependencies.clock, OVERRIDES_TIMEOUT_MS, signal, list).catch(() => undefined);
}
