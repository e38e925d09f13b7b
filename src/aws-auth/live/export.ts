import { listFargateProfiles, listNodeGroups } from "../../aws/eks.ts";
import { type ComputeGroup, failedWith } from "../../aws/index.ts";
import type { ClusterConnection } from "../../cluster/operation.ts";
import { UserError } from "../../support/user-error.ts";
import { roleKey } from "../declared.ts";
import { type Export, planExport } from "../export.ts";
import { keyOf, type MappingKey } from "../mapping.ts";
import { ignoresAwsAuth } from "../mode.ts";
import { readSnapshot } from "./config-map.ts";

export interface ExportReport extends Export {
  readonly clusterName: string;
  readonly region: string;
  /** What to know before applying, in whole sentences. */
  readonly cautions: readonly string[];
}

export async function reportExport(connection: ClusterConnection): Promise<ExportReport> {
  const { aws, cluster, description } = connection;
  if (ignoresAwsAuth(description)) {
    throw new UserError("This cluster ignores aws-auth", {
      reason: `The ${cluster.label} is in API authentication mode, so aws-auth lets nobody in.`,
      nextStep: "Manage its access entries (aws_eks_access_entry) instead.",
    });
  }
  const { document, ownership } = await readSnapshot(connection);
  const cautions: string[] = [];
  const eksRoles = new Map<MappingKey, string>();
  async function addRolesOf(kind: string, listing: Promise<ComputeGroup[]>): Promise<void> {
    try {
      for (const { name, roleArn } of await listing) eksRoles.set(roleKey(roleArn), `the ${kind} ${name}`);
    } catch (error) {
      if (!failedWith(error, "denied")) throw error;
      cautions.push(
        `The role of a ${kind} may be declared here, although EKS maps it. To leave it out, allow ${error.action}.`,
      );
    }
  }
  await addRolesOf("managed node group", listNodeGroups(aws, cluster.name));
  await addRolesOf("Fargate profile", listFargateProfiles(aws, cluster.name));

  const plan = planExport(document, eksRoles);
  const claimed = [...plan.declared.values()].flat().filter((mapping) => ownership.ownersOf(keyOf(mapping)).length > 0);
  if (claimed.length > 0) {
    cautions.push(
      `Another eks_aws_auth has claimed ${claimed.map(({ arn }) => arn).join(", ")}. The import takes them over. If that resource is still in use, delete them from this configuration first.`,
    );
  }
  return { ...plan, clusterName: cluster.name, region: cluster.region, cautions };
}
