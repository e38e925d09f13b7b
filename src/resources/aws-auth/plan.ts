import {
  isUnknown,
  messageOf,
  object,
  type Plan,
  type PlanConfig,
  type ResourceInstance,
  sameValue,
  UNKNOWN,
} from "../../provider/index.ts";
import { type EksCall, planRegion } from "../client.ts";
import { privateStateOf } from "./private-state.ts";
import { findUidMismatch, requireOwnAddress } from "./right-cluster.ts";
import { type Schema, schema } from "./schema.ts";

/** Works from state and configuration alone, so that a saved plan still holds when the cluster has changed. */
export async function plan(
  config: PlanConfig<Schema>,
  prior: ResourceInstance<Schema> | null,
  call: EksCall,
): Promise<Plan<Schema>> {
  const region = await planRegion(config.region, prior?.state.region, call);
  const { owner, account } = privateStateOf(prior);
  const planned = {
    ...config,
    region,
    id: config.cluster_name,
    undeclared: [],
    pending_entries: [],
    retained_roles: UNKNOWN,
    owner_id: owner ?? UNKNOWN,
    account_id: account ?? UNKNOWN,
    applied_cluster_uid: UNKNOWN,
  } as const;
  const { clusters } = call.client;
  const cluster =
    isUnknown(config.cluster_name) || isUnknown(region) || isUnknown(clusters)
      ? undefined
      : await clusters.cluster(config.cluster_name, region);

  const mismatch =
    cluster && typeof config.cluster_uid === "string" && findUidMismatch(cluster, config.cluster_uid, call);
  if (prior && isUnchanged(planned, prior)) {
    // A destroy plans too, and must be able to take away mappings that went to the wrong cluster.
    if (mismatch) call.warn(messageOf(mismatch));
    return prior.state;
  }
  if (mismatch) throw mismatch;
  if (cluster && prior) await requireOwnAddress(cluster, prior.state, call);

  const { warnOfPlan } = await import("./plan-warnings.ts");
  await warnOfPlan({ ...config, region }, cluster, prior, call);
  return planned;
}

/** Whether there is nothing for an apply to do. */
export function isUnchanged(wanted: Plan<Schema>, prior: ResourceInstance<Schema>): boolean {
  const { pendingRemovals, isImported, claimsMissing } = privateStateOf(prior);
  if (pendingRemovals.length > 0 || isImported || claimsMissing) return false;
  const { retained_roles, pending_entries, owner_id, account_id, applied_cluster_uid } = prior.state;
  return sameValue(
    object(schema),
    { ...wanted, retained_roles, pending_entries, owner_id, account_id, applied_cluster_uid },
    prior.state,
  );
}
