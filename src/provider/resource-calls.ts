import { UserError } from "../support/user-error.ts";
import type { AnyFields, Call, Resource, ResourceInstance } from "./definition.ts";
import { type Diagnostic, messageOf } from "./diagnostics.ts";
import { decodeIdentity, type IdentityData, identityOf } from "./identity.ts";
import { type Config, isWhollyKnown, object, type Plan, type PlanConfig, type State } from "./schema.ts";
import { UnfinishedDelete } from "./unfinished-delete.ts";
import { type DynamicValue, decodeValue, encodeValue, sameValue } from "./values.ts";

/** The fields of every request about a resource; each call carries some of them. */
export interface ResourceRequest {
  readonly config?: DynamicValue;
  readonly state?: DynamicValue;
  readonly prior_state?: DynamicValue;
  readonly planned_state?: DynamicValue;
  readonly private?: Uint8Array;
  readonly version?: number;
  readonly raw_state?: DynamicValue;
  readonly id?: string;
  readonly identity?: IdentityData;
  readonly source_type_name?: string;
  readonly source_state?: DynamicValue;
}

type AnyResource = Resource<AnyFields, unknown>;

export function upgrade(resource: AnyResource, request: ResourceRequest): object {
  const version = request.version ?? 0;
  if (version > resource.version) {
    throw new UserError("State is from a newer provider", {
      reason: `This ${resource.name} has state version ${version}, and this release reads up to ${resource.version}.`,
      nextStep: "Upgrade the provider.",
    });
  }
  return { state: encode(resource, decode(resource, request.raw_state)) };
}

/** Terraform refuses a newer version by itself. An identity that an older one cannot fill comes back with the refresh. */
export function upgradeIdentity({ identity }: AnyResource, request: ResourceRequest): object {
  const stored = identity && decodeValue(object(identity.schema), request.raw_state);
  return { identity: identityOf(identity, stored) };
}

export async function read(resource: AnyResource, request: ResourceRequest, call: Call<unknown>): Promise<object> {
  const prior = load(resource, request.state, request.private);
  return store(resource, prior && (await resource.read(prior, call)));
}

export async function plan(resource: AnyResource, request: ResourceRequest, call: Call<unknown>): Promise<object> {
  const config = decode<PlanConfig<AnyFields>>(resource, request.config);
  const prior = load(resource, request.prior_state, request.private);
  const planned = config && (await resource.plan(config, prior, call));
  const changed = (resource.replaceOn ?? []).filter(
    (name) => prior && planned && !sameValue(resource.schema[name].type, prior.state[name], planned[name]),
  );
  const forDelete = prior && (!config || changed.length > 0) && (await planDelete(resource, prior, call, !!config));
  return {
    state: encode(resource, planned),
    private: forDelete && !config ? toJson(forDelete) : request.private,
    identity: identityOf(resource.identity, planned),
    requires_replace: changed.map((name) => ({ steps: [{ attribute_name: name }] })),
  };
}

async function planDelete(
  resource: AnyResource,
  prior: ResourceInstance<AnyFields>,
  call: Call<unknown>,
  isReplacement: boolean,
): Promise<unknown> {
  try {
    return await resource.planDelete?.(prior, call, isReplacement);
  } catch (thrown) {
    const { summary, detail } = messageOf(thrown);
    call.warn({
      summary: `Cannot tell what destroying this ${resource.name} will do`,
      detail: `${summary}. ${detail}`,
    });
    return undefined;
  }
}

/** A throw sends no state, upon which Terraform keeps the prior one. */
export async function apply(
  resource: AnyResource,
  request: ResourceRequest,
  call: Call<unknown>,
  diagnostics: Diagnostic[],
): Promise<object> {
  const config = decode<Config<AnyFields>>(resource, request.config);
  const prior = load(resource, request.prior_state, request.private);
  const planned = decode<Plan<AnyFields>>(resource, request.planned_state);
  if (config && planned) {
    const known = Object.entries(planned).map(([name, value]) => [name, isWhollyKnown(value) ? value : config[name]]);
    return store(resource, await resource.apply(Object.fromEntries(known), prior, call, config));
  }
  try {
    if (prior) await resource.delete(prior, call);
    return store(resource, null);
  } catch (thrown) {
    if (!(thrown instanceof UnfinishedDelete)) throw thrown;
    diagnostics.push({ ...messageOf(thrown.cause), severity: "error" });
    return store(resource, prior && { ...prior, privateState: thrown.privateState });
  }
}

export async function importState(
  resource: AnyResource,
  request: ResourceRequest,
  call: Call<unknown>,
): Promise<object> {
  const { identity } = resource;
  const imported =
    identity && request.identity
      ? await identity.import(decodeIdentity(identity, request.identity), call)
      : await resource.import?.(request.id ?? "", call);
  if (!imported) {
    throw new UserError("Cannot import", {
      reason: `${resource.name} has nothing to import.`,
      nextStep: "Apply it instead.",
    });
  }
  return { imported_resources: [{ type_name: resource.name, ...store(resource, imported) }] };
}

export async function move(resource: AnyResource, request: ResourceRequest): Promise<object> {
  if (!resource.move) {
    throw new UserError("Cannot move", {
      reason: `No other type can be moved to ${resource.name}.`,
      nextStep: "Take out the moved block.",
    });
  }
  const moved = await resource.move({
    type: request.source_type_name ?? "",
    state: parseJson(request.source_state?.json),
  });
  return store(resource, moved);
}

function decode<T>(resource: AnyResource, value: DynamicValue | undefined): T | null {
  return decodeValue(object(resource.schema), value) as T | null;
}

function encode(resource: AnyResource, value: unknown): DynamicValue {
  return encodeValue(object(resource.schema), value);
}

function load(
  resource: AnyResource,
  value?: DynamicValue,
  privateState?: Uint8Array,
): ResourceInstance<AnyFields> | null {
  const state = decode<State<AnyFields>>(resource, value);
  return state && { state, privateState: parseJson(privateState) };
}

function store(resource: AnyResource, stored: ResourceInstance<AnyFields> | null): object {
  const privateState = toJson(stored?.privateState);
  const state = stored?.state;
  return { state: encode(resource, state), private: privateState, identity: identityOf(resource.identity, state) };
}

function toJson(value: unknown): Buffer | undefined {
  return value === undefined ? undefined : Buffer.from(JSON.stringify(value));
}

function parseJson(bytes: Uint8Array | undefined): unknown {
  return bytes?.length ? JSON.parse(Buffer.from(bytes).toString()) : undefined;
}
