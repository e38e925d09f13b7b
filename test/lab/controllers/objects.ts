import type { Cluster } from "../cluster/cluster.ts";
import type { KubernetesObject } from "../kubernetes/api.ts";
import type { World } from "../world.ts";

const POLL_MS = 50;
const WAIT_MS = 300_000;

export interface Kind {
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced: boolean;
}

interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid?: string;
  blockOwnerDeletion: boolean;
}

export interface ApiObject extends KubernetesObject {
  metadata: Omit<KubernetesObject["metadata"], "ownerReferences"> & { ownerReferences?: OwnerReference[] };
  // biome-ignore lint/suspicious/noExplicitAny: differs with each kind
  spec?: any;
  // biome-ignore lint/suspicious/noExplicitAny: differs with each kind
  status?: any;
}

/** An object that a test has created. */
export interface Created {
  path: string;
  /** For the `ownerReferences` of another. */
  asOwner: OwnerReference;
  /** Asks for its deletion and returns at once, as `kubectl delete --wait=false` does. */
  delete(): Promise<void>;
}

export function ownerReference({ apiVersion, kind }: Kind, { metadata: { name, uid } }: ApiObject): OwnerReference {
  return { apiVersion, kind, name, uid, blockOwnerDeletion: true };
}

export function pathOf({ apiVersion, plural }: Kind, { namespace, name }: Partial<ApiObject["metadata"]> = {}): string {
  const root = apiVersion === "v1" ? "api" : "apis";
  return ["", root, apiVersion, ...(namespace ? ["namespaces", namespace] : []), plural, ...(name ? [name] : [])].join(
    "/",
  );
}

/** The Kubernetes API as a controller uses it: around the door, and with nothing in it once the cluster has gone. */
export class Objects {
  /** When an object was last written, or seen on its way out. */
  activeAt = 0;
  readonly #cache = new Map<string, ApiObject[]>();
  #cachedRevision: string | undefined;

  constructor(
    readonly world: World,
    readonly cluster: Cluster,
  ) {}

  /** The API server of a deleted cluster may already be serving another. */
  get alive(): boolean {
    return this.cluster.status !== "DELETED" && !this.world.lifetime.ended;
  }

  async list(kind: Kind): Promise<ApiObject[]> {
    return (await this.#send("GET", pathOf(kind)))?.items ?? [];
  }

  /** For a round of reconciling, as an informer has them: with its own writes, and others' up to the last `catchUp`. */
  async cached(kind: Kind): Promise<ApiObject[]> {
    const path = pathOf(kind);
    const items: ApiObject[] | undefined = this.#cache.get(path) ?? (await this.#send("GET", path))?.items;
    if (!items) return [];
    this.#cache.set(path, items);
    if (items.some(({ metadata }) => metadata.deletionTimestamp)) this.activeAt = Date.now();
    return structuredClone(items);
  }

  async catchUp(): Promise<void> {
    const revision = await this.cluster.api.real?.revision();
    if (revision !== this.#cachedRevision) this.#cache.clear();
    this.#cachedRevision = revision;
  }

  get(kind: Kind, metadata: ApiObject["metadata"]): Promise<ApiObject | undefined> {
    return this.#send("GET", pathOf(kind, metadata));
  }

  async create(kind: Kind, object: ApiObject): Promise<Created> {
    const metadata = { namespace: kind.namespaced ? "default" : undefined, ...object.metadata };
    const body = { apiVersion: kind.apiVersion, kind: kind.kind, ...object, metadata };
    const stored = this.alive
      ? await this.cluster.admin("POST", pathOf(kind, { namespace: metadata.namespace }), body)
      : body;
    this.#noteWrite();
    const asOwner = ownerReference(kind, stored);
    return { path: pathOf(kind, metadata), asOwner, delete: () => this.delete(kind, { metadata }) };
  }

  /** Whether it exists now. One whose namespace is still to come does not, and the next round tries again. */
  async ensure(kind: Kind, object: ApiObject): Promise<boolean> {
    const body = { apiVersion: kind.apiVersion, kind: kind.kind, ...object };
    const created = await this.#send("POST", pathOf(kind, { namespace: object.metadata.namespace }), body);
    return (created ?? (await this.get(kind, object.metadata))) !== undefined;
  }

  /** Nothing if the cluster does not serve it. */
  async discover(apiVersion: string, kind: string): Promise<Kind | undefined> {
    const { resources = [] } = (await this.#send("GET", apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`)) ?? {};
    const resource = resources.find((each: { kind: string }) => each.kind === kind);
    return resource && { apiVersion, kind, plural: resource.name, namespaced: resource.namespaced };
  }

  /** False means that someone else wrote first, or that admission refused. The next round tries again. */
  async update(kind: Kind, object: ApiObject, subresource = ""): Promise<boolean> {
    const body = { apiVersion: kind.apiVersion, kind: kind.kind, ...object };
    return (await this.#send("PUT", pathOf(kind, object.metadata) + subresource, body)) !== undefined;
  }

  async delete(kind: Kind, { metadata }: ApiObject, propagationPolicy = "Background"): Promise<void> {
    await this.#send("DELETE", `${pathOf(kind, metadata)}?propagationPolicy=${propagationPolicy}`);
  }

  removeFinalizer(kind: Kind, object: ApiObject, finalizer: string): Promise<boolean> {
    const finalizers = object.metadata.finalizers?.filter((each) => each !== finalizer);
    return this.update(kind, { ...object, metadata: { ...object.metadata, finalizers } });
  }

  async until(what: string, holds: () => unknown): Promise<void> {
    const deadline = Date.now() + WAIT_MS;
    while (!(await holds())) {
      if (Date.now() > deadline) throw new Error(`The lab waited in vain for ${what}.`);
      await this.world.lifetime.sleep(POLL_MS);
    }
  }

  async #send(method: string, path: string, body?: unknown) {
    if (!this.alive) return undefined;
    const reply = await this.cluster.request(method, path, { body });
    if (method !== "GET") this.#noteWrite();
    return reply.status < 300 && this.alive ? reply.body : undefined;
  }

  #noteWrite(): void {
    this.activeAt = Date.now();
    this.#cache.clear();
  }
}
