import { declaredMappings, roleKey } from "../../aws-auth/declared.ts";
import type { Guards } from "../../aws-auth/live/guards.ts";
import type { MappingKey } from "../../aws-auth/mapping.ts";
import { ignoresAwsAuth } from "../../aws-auth/mode.ts";
import { isDeletingOrFailed } from "../../cluster/description.ts";
import { type ClusterIdentity, isRecreated, requireSameAccount } from "../../cluster/identity.ts";
import type { OperationOptions, Skip } from "../../cluster/operation.ts";
import type { Clock } from "../../support/clock.ts";
import { millisecondsOf } from "../arguments.ts";
import type { PrivateState } from "./private-state.ts";
import { type AwsAuthState, DEFAULT_TIMEOUTS } from "./schema.ts";

const OWNER_ALPHABET = "abcdefghijklmnopqrstuvwxyz234567";
const OWNER_LENGTH = 12;

export function createOwnerId(clock: Clock): string {
  return Array.from(
    { length: OWNER_LENGTH },
    () => OWNER_ALPHABET[Math.floor(clock.random() * OWNER_ALPHABET.length)],
  ).join("");
}

/** Every entry that state says this instance owns. */
export function ownedKeys(state: AwsAuthState, { pendingRemovals }: PrivateState): Set<MappingKey> {
  return new Set([...declaredMappings(state).keys(), ...pendingRemovals, ...(state.retained_roles ?? []).map(roleKey)]);
}

export function guardsOf({ protect_nodes, protect_caller }: AwsAuthState): Guards {
  return { nodes: protect_nodes, caller: protect_caller };
}

export function operationOptions(
  state: AwsAuthState,
  operation: keyof typeof DEFAULT_TIMEOUTS,
  signal: AbortSignal,
): OperationOptions {
  const timeoutMs = millisecondsOf(state.timeouts?.[operation] ?? DEFAULT_TIMEOUTS[operation]);
  return { signal, timeoutMs, timeoutName: `timeouts.${operation}` };
}

/** Why the cluster that the mappings were written to needs no request. */
export type SkipReason = "gone" | "deleting" | "api-mode";

export function skipUnlessServing(recorded: ClusterIdentity): Skip<SkipReason> {
  return async (description, aws) => {
    await requireSameAccount("eks_aws_auth", recorded, aws, description);
    if (!description || isRecreated(recorded, description)) return "gone";
    if (isDeletingOrFailed(description)) return "deleting";
    return ignoresAwsAuth(description) ? "api-mode" : undefined;
  };
}
