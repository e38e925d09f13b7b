import { isDeepStrictEqual } from "node:util";
import { Controller, type Reconciler } from "./controller.ts";
import { APPLICATION_SETS, APPLICATIONS } from "./kinds.ts";
import { type ApiObject, type Objects, ownerReference } from "./objects.ts";
import { groupOf, type Manifest, type Repository } from "./repository.ts";

const FINALIZER = "resources-finalizer.argocd.argoproj.io";

const finalizerOf = ({ metadata }: ApiObject) => metadata.finalizers?.find((name) => name.startsWith(FINALIZER));
const annotation = ({ object }: Manifest, name: string) => object.metadata.annotations?.[`argocd.argoproj.io/${name}`];
const waveOf = (manifest: Manifest) => Number(annotation(manifest, "sync-wave") ?? 0);

/** Argo CD 3's application and ApplicationSet controllers. It syncs each Application once, and knows only the list generator. */
export class ArgoCd extends Controller {
  readonly #done = new Set<string | undefined>();

  // Argo CD puts its finalizer on no Application that it did not generate. Without it, a deletion does not cascade.
  protected readonly reconcilers: Reconciler[] = [
    {
      kind: APPLICATIONS,
      finalizer: finalizerOf,
      provision: () => () => {},
      blocked: async (application) => !(await this.#cascade(application)),
    },
  ];

  constructor(
    objects: Objects,
    private readonly repository: Repository,
  ) {
    super(objects);
  }

  override async reconcile(): Promise<void> {
    await this.#onceEach(await this.objects.cached(APPLICATION_SETS), (set) => this.#generate(set));
    await this.#onceEach(await this.objects.cached(APPLICATIONS), (application) => this.#sync(application));
    await super.reconcile();
  }

  async #onceEach(objects: ApiObject[], work: (object: ApiObject) => Promise<boolean>): Promise<void> {
    for (const object of objects) {
      const { uid, deletionTimestamp } = object.metadata;
      if (!deletionTimestamp && !this.#done.has(uid) && (await work(object))) this.#done.add(uid);
    }
  }

  #generate(set: ApiObject): Promise<boolean> {
    const { generators, template, syncPolicy } = set.spec;
    const elements: Record<string, string>[] = generators.flatMap(
      (each: ApiObject["spec"]) => each.list?.elements ?? [],
    );
    const manifests = elements.map((element) => {
      const filled = JSON.stringify(template).replace(/{{ ?\.?(\w+) ?}}/g, (_, key) => element[key] ?? "");
      const { metadata, spec }: ApiObject = JSON.parse(filled);
      metadata.finalizers ??= syncPolicy?.preserveResourcesOnDeletion ? [] : [FINALIZER];
      metadata.namespace = set.metadata.namespace;
      metadata.ownerReferences = [ownerReference(APPLICATION_SETS, set)];
      return { kind: APPLICATIONS, object: { metadata, spec } };
    });
    return this.repository.apply(manifests);
  }

  async #sync(application: ApiObject): Promise<boolean> {
    const desired = await this.#desired(application);
    if (!desired || !application.spec.syncPolicy?.automated) return false;
    return (await this.repository.apply(desired)) && this.#report(application, desired, desired);
  }

  /** One sync wave at a time, the last first, and none while anything is still being deleted. True once all have gone. */
  async #cascade(application: ApiObject): Promise<boolean> {
    const desired = (await this.#desired(application)) ?? [];
    const living = await this.repository.living(desired);
    await this.#report(application, desired, living);
    if (living.some(({ object }) => object.metadata.deletionTimestamp)) return false;
    const doomed = living.filter((each) => !annotation(each, "sync-options")?.includes("Delete=false"));
    const wave = Math.max(...doomed.map(waveOf));
    const propagation = finalizerOf(application) === `${FINALIZER}/background` ? "Background" : "Foreground";
    for (const { kind, object } of doomed.filter((each) => waveOf(each) === wave))
      await this.objects.delete(kind, object, propagation);
    return doomed.length === 0;
  }

  #desired({ spec }: ApiObject): Promise<Manifest[] | undefined> {
    return this.repository.read(spec?.source?.path, spec?.destination?.namespace);
  }

  /** The list is of what Git has, so it does not shrink: what has been deleted is OutOfSync. */
  async #report(application: ApiObject, desired: Manifest[], living: Manifest[]): Promise<boolean> {
    const resources = desired.map(({ kind, object: { metadata } }) => {
      const { namespace, name } = metadata;
      const exists = living.some(
        (each) =>
          each.kind === kind && each.object.metadata.name === name && each.object.metadata.namespace === namespace,
      );
      const group = groupOf(kind);
      const status = exists ? "Synced" : "OutOfSync";
      return { ...(group && { group }), kind: kind.kind, ...(namespace && { namespace }), name, status };
    });
    if (isDeepStrictEqual(resources, application.status?.resources)) return true;
    return this.objects.update(APPLICATIONS, { ...application, status: { resources } });
  }
}
