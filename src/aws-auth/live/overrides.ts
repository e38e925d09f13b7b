import { listAccessEntryArns } from "../../aws/access-entries.ts";
import { unlessDenied } from "../../aws/index.ts";
import { hasAccessEntries } from "../../cluster/description.ts";
import type { ClusterConnection } from "../../cluster/operation.ts";
import { roleKey } from "../declared.ts";
import type { MappingKey } from "../mapping.ts";

/** The principals for which an access entry overrides aws-auth, or undefined if we may not know. */
export async function findAccessEntryKeys({
  aws,
  cluster,
  description,
}: ClusterConnection): Promise<ReadonlySet<MappingKey> | undefined> {
  if (!hasAccessEntries(description)) return new Set();
  const arns = await unlessDenied(listAccessEntryArns(aws, cluster.name));
  return arns && new Set(arns.map(roleKey));
}

/** The same for a mere warning, which is not worth a wait or a failure. */
export function findOverrides(connection: ClusterConnection): Promise<ReadonlySet<MappingKey> | undefined> {
  return connection.cluster.tryInAws(connection.signal, (aws) => findAccessEntryKeys({ ...connection, aws }));
}
