import { AwsError } from "../aws/errors.ts";
import { type ApiObject, type Created, type Kind, type Objects, pathOf } from "./objects.ts";
import { type Release, type Site, siteOf } from "./site.ts";

/** How a controller treats one kind of object. */
export interface Reconciler {
  kind: Kind;
  /** The finalizer to put on an object, or nothing if the object is not this controller's. */
  finalizer(object: ApiObject): string | undefined;
  /** Nothing means not yet. */
  provision(object: ApiObject): Release | undefined | Promise<Release | undefined>;
  /** Runs at each pass over an object that is provisioned. */
  sync?(object: ApiObject): void;
  /** Whether the cleanup has to wait for something in the cluster. */
  blocked?(object: ApiObject): boolean | Promise<boolean>;
}

/** Puts a finalizer on each of its objects and makes things in AWS for it. It undoes both only while it is running. */
export abstract class Controller {
  /** False is an uninstall: finalizers stay, and so does whatever is in AWS, even in mid-cleanup. */
  running = true;
  /** How long after an object's deletion the cleanup begins. AWS's own delays come on top. */
  cleanupMs = 300;
  protected abstract readonly reconcilers: Reconciler[];
  readonly #releases = new Map<string, Release>();
  readonly #deletedAt = new Map<string, number>();

  constructor(protected readonly objects: Objects) {}

  stop(): void {
    this.running = false;
  }

  start(): void {
    this.running = true;
    this.objects.activeAt = Date.now();
  }

  async reconcile(): Promise<void> {
    for (const reconciler of this.reconcilers) {
      for (const object of await this.objects.cached(reconciler.kind)) {
        const finalizer = reconciler.finalizer(object);
        if (!finalizer || !this.running || !this.objects.alive) continue;
        if (object.metadata.deletionTimestamp) await this.#finalize(reconciler, object, finalizer);
        else await this.#claim(reconciler, object, finalizer);
      }
    }
  }

  protected get site(): Site {
    return siteOf(this.objects.world, this.objects.cluster);
  }

  /** Creates an object, and returns once its things exist in AWS. */
  protected async add(kind: Kind, object: ApiObject): Promise<Created> {
    const created = await this.objects.create(kind, object);
    await this.objects.until(`${created.path} to be provisioned`, () => this.isProvisioned(created.path));
    return created;
  }

  protected isProvisioned(path: string): boolean {
    return this.#releases.has(path);
  }

  async #claim({ kind, provision, sync }: Reconciler, object: ApiObject, finalizer: string): Promise<void> {
    const path = pathOf(kind, object.metadata);
    const { finalizers = [] } = object.metadata;
    if (!finalizers.includes(finalizer)) {
      const metadata = { ...object.metadata, finalizers: [...finalizers, finalizer] };
      if (!(await this.objects.update(kind, { ...object, metadata }))) return;
    }
    if (this.#releases.has(path)) return sync?.(object);
    const release = await provision(object);
    if (release) this.#releases.set(path, release);
  }

  async #finalize({ kind, blocked }: Reconciler, object: ApiObject, finalizer: string): Promise<void> {
    if (!object.metadata.finalizers?.includes(finalizer)) return;
    const path = pathOf(kind, object.metadata);
    const deletedAt = this.#deletedAt.get(path) ?? Date.now();
    this.#deletedAt.set(path, deletedAt);
    if (Date.now() < deletedAt + this.cleanupMs || (await blocked?.(object))) return;
    try {
      this.#releases.get(path)?.();
    } catch (error) {
      if (error instanceof AwsError) return;
      throw error;
    }
    // On record first, so that whatever a client does on finding the object gone comes after it.
    const { world, cluster } = this.objects;
    if (this.#releases.delete(path)) {
      world.record.add({ type: "finalizer", cluster: cluster.name, kind: kind.kind, name: object.metadata.name });
    }
    if (await this.objects.removeFinalizer(kind, object, finalizer)) this.#deletedAt.delete(path);
  }
}
