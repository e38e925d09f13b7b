import { Controller, type Reconciler } from "./controller.ts";
import { CLAIMS, STORAGE_CLASSES, VOLUMES } from "./kinds.ts";
import { type ApiObject, type Created, pathOf } from "./objects.ts";
import { ownedBy } from "./site.ts";

const DRIVER = "ebs.csi.aws.com";
/** The provisioner of EKS's own `gp2` class, whose work Kubernetes hands to the driver. */
const IN_TREE = "kubernetes.io/aws-ebs";
const FINALIZER = "external-provisioner.volume.kubernetes.io/finalizer";
const PROVISIONED_BY = "pv.kubernetes.io/provisioned-by";

const volumeIdOf = ({ spec }: ApiObject): string => spec.csi?.volumeHandle ?? spec.awsElasticBlockStore.volumeID;

function isToBeDeleted({ metadata, spec }: ApiObject): boolean {
  const provisioner = metadata.annotations?.[PROVISIONED_BY];
  return (provisioner === DRIVER || provisioner === IN_TREE) && spec.persistentVolumeReclaimPolicy === "Delete";
}

/**
 * The EBS CSI driver. It gives a claim its volume at once, since no pod will ever ask. It deletes the disk of a
 * Released volume that it provisioned and whose policy is Delete, and never any other.
 */
export class EbsDriver extends Controller {
  /** True stands for `--k8s-tag-cluster-id`, which the driver's chart leaves unset. */
  tagsCluster = false;
  protected readonly reconcilers: Reconciler[] = [
    {
      kind: VOLUMES,
      finalizer: (volume) => (isToBeDeleted(volume) ? FINALIZER : undefined),
      provision: (volume) => () => {
        const { ec2 } = this.objects.world;
        if (ec2.volumes.has(volumeIdOf(volume))) ec2.deleteVolume(volumeIdOf(volume));
      },
      blocked: ({ status }) => status?.phase !== "Released",
    },
  ];
  readonly #volumeIds = new Map<string, string>();
  readonly #releasedAt = new Map<string, number>();

  /** A claim, once it is bound to its volume. `delete` deletes the claim. */
  async addClaim(
    name: string,
    reclaimPolicy: "Delete" | "Retain" = "Delete",
    { inTree = false, namespace = "default" } = {},
  ): Promise<Created & { volumeId: string; volumeName: string }> {
    const storageClassName = `${inTree ? "gp2" : "gp3"}-${reclaimPolicy.toLowerCase()}`;
    const provisioner = inTree ? IN_TREE : DRIVER;
    await this.objects.ensure(STORAGE_CLASSES, { metadata: { name: storageClassName }, provisioner, reclaimPolicy });
    const claim = await this.objects.create(CLAIMS, {
      metadata: { name, namespace },
      spec: { accessModes: ["ReadWriteOnce"], storageClassName, resources: { requests: { storage: "8Gi" } } },
    });
    await this.objects.until(`${claim.path} to be bound`, async () => {
      return (await this.objects.get(CLAIMS, { name, namespace }))?.status.phase === "Bound";
    });
    const volumeName = `pvc-${claim.asOwner.uid}`;
    const path = pathOf(VOLUMES, { name: volumeName });
    if (reclaimPolicy === "Delete") await this.objects.until(`${path} to be claimed`, () => this.isProvisioned(path));
    return { ...claim, volumeName, volumeId: this.#volumeIds.get(volumeName) ?? "" };
  }

  override async reconcile(): Promise<void> {
    for (const claim of await this.objects.cached(CLAIMS)) await this.#provision(claim);
    // A volume stays Released for a while with no mark of deletion on it, which is all that a client has to go by.
    for (const volume of await this.objects.cached(VOLUMES)) {
      if (volume.status?.phase !== "Released" || !isToBeDeleted(volume)) continue;
      const releasedAt = this.#releasedAt.get(volume.metadata.name) ?? Date.now();
      this.#releasedAt.set(volume.metadata.name, releasedAt);
      if (Date.now() >= releasedAt + this.cleanupMs) await this.objects.delete(VOLUMES, volume);
    }
    await super.reconcile();
  }

  async #provision({ metadata: { name, namespace = "", uid }, spec }: ApiObject): Promise<void> {
    const volumeName = `pvc-${uid}`;
    const { storageClassName, accessModes, resources } = spec;
    if (spec.volumeName || !storageClassName || this.#volumeIds.has(volumeName)) return;
    const storageClass = await this.objects.get(STORAGE_CLASSES, { name: storageClassName });
    const provisioner = storageClass?.provisioner;
    if (provisioner !== DRIVER && provisioner !== IN_TREE) return;

    const { site } = this;
    const { id } = this.objects.world.ec2.addVolume({
      account: site.account,
      region: site.region,
      sizeGiB: Number.parseInt(resources.requests.storage, 10),
      tags: {
        ...(this.tagsCluster && { ...ownedBy(site), [`${DRIVER}/cluster-name`]: site.clusterName }),
        [`${DRIVER}/cluster`]: "true",
        CSIVolumeName: volumeName,
        "kubernetes.io/created-for/pv/name": volumeName,
        "kubernetes.io/created-for/pvc/name": name,
        "kubernetes.io/created-for/pvc/namespace": namespace,
      },
    });
    this.#volumeIds.set(volumeName, id);
    const isInTree = provisioner === IN_TREE;
    await this.objects.create(VOLUMES, {
      metadata: {
        name: volumeName,
        finalizers: storageClass?.reclaimPolicy === "Delete" ? [FINALIZER] : [],
        annotations: { [PROVISIONED_BY]: provisioner, ...(isInTree && { "pv.kubernetes.io/migrated-to": DRIVER }) },
      },
      spec: {
        accessModes,
        storageClassName,
        capacity: resources.requests,
        claimRef: { apiVersion: "v1", kind: CLAIMS.kind, namespace, name, uid },
        persistentVolumeReclaimPolicy: storageClass?.reclaimPolicy,
        ...(isInTree ? { awsElasticBlockStore: { volumeID: id } } : { csi: { driver: DRIVER, volumeHandle: id } }),
      },
    });
  }
}
