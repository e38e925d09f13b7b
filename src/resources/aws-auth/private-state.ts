import type { MappingKey } from "../../aws-auth/mapping.ts";
import type { ClusterIdentity } from "../../cluster/identity.ts";
import type { ResourceInstance } from "../../provider/index.ts";
import { UserError } from "../../support/user-error.ts";
import type { AwsAuthState, Schema } from "./schema.ts";

const VERSION = 1;

export interface PrivateState extends ClusterIdentity {
  /** This instance's id in the ownership annotation. There is none until its first write. */
  readonly owner?: string;
  /** Entries that are ours, but that state cannot show or that are due for removal. Any makes the plan an update. */
  readonly pendingRemovals: readonly MappingKey[];
  /** Imported or moved, and not yet applied. */
  readonly isImported?: boolean;
  /** After a move: the entries that the old resource had. */
  readonly movedEntries?: readonly MappingKey[];
  /** Refresh found that the annotation lacks claims of ours, which makes the plan an update. */
  readonly claimsMissing?: boolean;
  /** The last write came back without its annotation, so claiming again would not help. */
  readonly annotationDropped?: boolean;
}

/** Two keys are stored under other names, which must never change. */
interface StoredPrivateState extends Omit<PrivateState, "pendingRemovals" | "isImported"> {
  readonly version: number;
  readonly unsettled: readonly MappingKey[];
  readonly takeOver?: boolean;
}

/** Terraform deletes a tainted instance without its private state, so what delete needs is in attributes too. */
export function privateStateOf(instance: ResourceInstance<Schema> | null): PrivateState {
  const stored = (instance?.privateState ?? { version: VERSION, unsettled: [] }) as StoredPrivateState;
  const { version, unsettled, takeOver, ...rest } = stored;
  if (version !== VERSION) {
    throw new UserError("State is from a newer provider", {
      reason: `This eks_aws_auth has private state version ${version}, and this release reads up to ${VERSION}.`,
      nextStep: "Upgrade the provider.",
    });
  }
  return {
    ...rest,
    owner: rest.owner ?? instance?.state.owner_id ?? undefined,
    account: rest.account ?? instance?.state.account_id ?? undefined,
    clusterUid: rest.clusterUid ?? instance?.state.applied_cluster_uid ?? undefined,
    pendingRemovals: instance?.privateState ? unsettled : (instance?.state.pending_entries ?? []),
    isImported: takeOver,
  };
}

export function toInstance(state: AwsAuthState, privateState: PrivateState): ResourceInstance<Schema> {
  const { pendingRemovals, isImported, ...rest } = privateState;
  const stored: StoredPrivateState = { version: VERSION, unsettled: pendingRemovals, takeOver: isImported, ...rest };
  const { owner = null, account = null, clusterUid = null } = privateState;
  return {
    state: {
      ...state,
      owner_id: owner,
      account_id: account,
      applied_cluster_uid: clusterUid,
      pending_entries: pendingRemovals,
    },
    privateState: stored,
  };
}
