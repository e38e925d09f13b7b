import { Controller, type Reconciler } from "./controller.ts";
import { HELM_RELEASES, KUSTOMIZATIONS } from "./kinds.ts";
import type { ApiObject, Kind, Objects } from "./objects.ts";
import { groupOf, type Manifest, type Repository } from "./repository.ts";

/** What a deletion does to the inventory. Flux deletes all of it at once, in the background. */
type Cascade = "orphan" | "delete" | "delete and wait";

function cascadeOfKustomization({ spec: { deletionPolicy = "MirrorPrune", prune } }: ApiObject): Cascade {
  if (deletionPolicy === "WaitForTermination") return "delete and wait";
  return deletionPolicy === "Delete" || (deletionPolicy === "MirrorPrune" && prune) ? "delete" : "orphan";
}

/** Flux's kustomize-controller and helm-controller. It applies each object once, and no wait of its own times out. */
export class Flux extends Controller {
  protected readonly reconcilers: Reconciler[] = [
    this.#reconciler(KUSTOMIZATIONS, cascadeOfKustomization),
    this.#reconciler(HELM_RELEASES, ({ spec }) => (spec.uninstall?.disableWait ? "delete" : "delete and wait")),
  ];

  constructor(
    objects: Objects,
    private readonly repository: Repository,
  ) {
    super(objects);
  }

  #reconciler(kind: Kind, cascadeOf: (object: ApiObject) => Cascade): Reconciler {
    return {
      kind,
      finalizer: () => "finalizers.fluxcd.io",
      provision: async (object) => ((await this.#apply(kind, object)) ? () => {} : undefined),
      blocked: async (object) => {
        const cascade = cascadeOf(object);
        if (object.spec.suspend || cascade === "orphan" || !object.status?.inventory) return false;
        const living = await this.repository.living((await this.#desired(object)) ?? []);
        for (const each of living)
          if (!each.object.metadata.deletionTimestamp) await this.objects.delete(each.kind, each.object);
        return cascade === "delete and wait" && living.length > 0;
      },
    };
  }

  /** The inventory stays as it is while its objects are being deleted. */
  async #apply(kind: Kind, owner: ApiObject): Promise<boolean> {
    const desired = await this.#desired(owner);
    if (!desired || !(await this.repository.apply(desired))) return false;
    const entries = desired.map((each) => ({
      id: [each.object.metadata.namespace, each.object.metadata.name, groupOf(each.kind), each.kind.kind].join("_"),
      v: each.kind.apiVersion.split("/").at(-1),
    }));
    return this.objects.update(kind, { ...owner, status: { inventory: { entries } } });
  }

  #desired({ metadata, spec }: ApiObject): Promise<Manifest[] | undefined> {
    return this.repository.read(spec.path ?? spec.chart?.spec.chart, spec.targetNamespace ?? metadata.namespace);
  }
}
