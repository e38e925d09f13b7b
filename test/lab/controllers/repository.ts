import type { ApiObject, Kind, Objects } from "./objects.ts";

/** An object as Git has it, with its kind as the cluster serves it. */
export interface Manifest {
  kind: Kind;
  object: ApiObject;
}

export const groupOf = ({ apiVersion }: Kind) => apiVersion.replace(/\/?[^/]+$/, "");

/** Stands for every Git repository and chart. Nothing is fetched or rendered. */
export class Repository {
  readonly #folders = new Map<string, ApiObject[]>();
  readonly #kinds = new Map<string, Kind | undefined>();

  constructor(private readonly objects: Objects) {}

  /** `path` is a folder's, or a chart's name. */
  commit(path: string, ...objects: ApiObject[]): void {
    this.#folders.set(path, objects);
  }

  /** Nothing if there is no such path, or the cluster lacks one of its kinds. */
  async read(path = "", defaultNamespace = "default"): Promise<Manifest[] | undefined> {
    const objects = this.#folders.get(path.replace(/^\.\//, ""));
    const manifests: Manifest[] = [];
    for (const object of objects ?? []) {
      const kind = await this.#kindOf(object);
      if (!kind) return undefined;
      const namespace = kind.namespaced ? (object.metadata.namespace ?? defaultNamespace) : undefined;
      manifests.push({ kind, object: { ...object, metadata: { ...object.metadata, namespace } } });
    }
    return objects && manifests;
  }

  /** Whether all of them exist now. */
  async apply(manifests: Manifest[]): Promise<boolean> {
    let isApplied = true;
    for (const { kind, object } of manifests) if (!(await this.objects.ensure(kind, object))) isApplied = false;
    return isApplied;
  }

  /** Those that the cluster has, as it has them. */
  async living(manifests: Manifest[]): Promise<Manifest[]> {
    const found = await Promise.all(
      manifests.map(async ({ kind, object }) => ({ kind, object: await this.objects.get(kind, object.metadata) })),
    );
    return found.filter((each): each is Manifest => each.object !== undefined);
  }

  async #kindOf({ apiVersion, kind }: ApiObject): Promise<Kind | undefined> {
    const key = `${apiVersion} ${kind}`;
    if (!this.#kinds.get(key)) this.#kinds.set(key, await this.objects.discover(`${apiVersion}`, `${kind}`));
    return this.#kinds.get(key);
  }
}
