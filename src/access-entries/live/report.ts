import { listAccessEntries } from "../../aws/access-entries.ts";
import { accountOf } from "../../aws/arn.ts";
import { listFargateProfiles } from "../../aws/eks.ts";
import { unlessNotFound } from "../../aws/errors.ts";
import { getPrincipal } from "../../aws/iam.ts";
import { failedWith, unlessDenied } from "../../aws/index.ts";
import { describeEach } from "../../aws/paging.ts";
import { readSnapshot } from "../../aws-auth/live/config-map.ts";
import { ignoresAwsAuth } from "../../aws-auth/mode.ts";
import { hasAccessEntries } from "../../cluster/description.ts";
import type { ClusterConnection } from "../../cluster/operation.ts";
import { planMigration, principalsToLookUp } from "../plan.ts";
import type { MigrationPlan, PrincipalLookup, PrincipalToLookUp } from "../types.ts";

export interface MigrationReport extends MigrationPlan {
  /** Why the plan should not be applied as it is in the cluster's present mode. */
  readonly caution: string | undefined;
  /** What to weigh before the switch to API mode, even with every entry in place. */
  readonly notes: readonly string[];
}

const FARGATE_NOTE =
  "This cluster uses Fargate. Users have reported that Fargate pods stop launching when their role has only an access entry, and the switch to API mode cannot be undone. " +
  "Try the switch on a test cluster first, or stay in API_AND_CONFIG_MAP mode and keep the role's mapping.";

export async function reportMigration(connection: ClusterConnection): Promise<MigrationReport> {
  const { aws, cluster, description } = connection;
  const { document } = await readSnapshot(connection);
  const home = { partition: description.arn.split(":")[1] ?? "", account: accountOf(description.arn) };
  const existing = hasAccessEntries(description) ? await listAccessEntries(aws, cluster.name) : [];

  async function lookUp({ type, name }: PrincipalToLookUp): Promise<PrincipalLookup> {
    try {
      const arn = (await unlessNotFound(getPrincipal(aws, type, name)))?.Arn;
      return arn ? { outcome: "found", arn } : { outcome: "missing" };
    } catch (error) {
      if (failedWith(error, "denied")) return { outcome: "denied" };
      throw error;
    }
  }
  const lookups = await describeEach(
    principalsToLookUp(document, home),
    async (principal) => [principal.key, await lookUp(principal)] as const,
  );
  const hasRemoteNetworks = description.hasRemoteNetworks ?? false;
  const plan = planMigration({ ...home, document, existing, hasRemoteNetworks, lookups: new Map(lookups) });
  // The mode moves one step at a time.
  const readyForApiMode = plan.readyForApiMode && hasAccessEntries(description);
  const notes = !ignoresAwsAuth(description) && (await usesFargate(connection, plan)) ? [FARGATE_NOTE] : [];
  return { ...plan, readyForApiMode, caution: cautionFor(connection), notes };
}

/** A caller that may not list the profiles goes by the mappings. */
async function usesFargate({ aws, cluster }: ClusterConnection, plan: MigrationPlan): Promise<boolean> {
  const profiles = await unlessDenied(listFargateProfiles(aws, cluster.name));
  return profiles ? profiles.length > 0 : plan.accessEntries.some(({ type }) => type === "FARGATE_LINUX");
}

function cautionFor({ cluster, description }: ClusterConnection): string | undefined {
  if (ignoresAwsAuth(description)) {
    return `The ${cluster.label} is in API mode, so aws-auth lets nobody in. Creating these entries may give back access that was revoked.`;
  }
  return hasAccessEntries(description)
    ? undefined
    : `The ${cluster.label} is in CONFIG_MAP mode, so this is only a preview. Switch to API_AND_CONFIG_MAP and look again: EKS may then create entries of its own, which must be imported.`;
}
