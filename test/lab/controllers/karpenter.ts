import type { InstanceProfile } from "../aws/identities.ts";
import type { LaunchTemplate } from "../aws/network.ts";
import { Controller, type Reconciler } from "./controller.ts";
import { provisionInstance, provisionProfile, provisionTemplate } from "./karpenter-resources.ts";
import { NODE_CLAIMS, NODE_CLASSES, NODE_POOLS, NODES } from "./kinds.ts";
import { type ApiObject, type Created, ownerReference, pathOf } from "./objects.ts";
import { hash, type Release } from "./site.ts";

const POOL_LABEL = "karpenter.sh/nodepool";

/** No pod ever asks for a node here, so a NodePool gets as many as its `spec.replicas` says, or two. */
export class Karpenter extends Controller {
  /** True stands for a disruption budget that lets no node drain. */
  drainBlocked = false;
  readonly #classes = new Map<string, { profile: InstanceProfile; templates: Map<string, LaunchTemplate> }>();
  readonly #nodeNames = new Map<string, string>();

  protected readonly reconcilers: Reconciler[] = [
    {
      kind: NODE_CLASSES,
      finalizer: () => "karpenter.k8s.aws/termination",
      provision: (nodeClass) => this.#provisionClass(nodeClass),
      blocked: async ({ metadata }) =>
        (await this.objects.cached(NODE_CLAIMS)).some(({ spec }) => spec.nodeClassRef.name === metadata.name),
    },
    {
      kind: NODE_CLAIMS,
      finalizer: () => "karpenter.sh/termination",
      provision: (claim) => this.#provisionClaim(claim),
      blocked: async (claim) => !(await this.#drain(claim)),
    },
  ];

  /** A pool and an EC2NodeClass of the same name. It returns once the instances are running. */
  async addNodePool(
    name: string,
    { replicas = 2, role = "karpenter-nodes" } = {},
  ): Promise<Created & { nodeClass: Created }> {
    const nodeClass = await this.add(NODE_CLASSES, { metadata: { name }, spec: { role } });
    const template = { spec: { nodeClassRef: { group: "karpenter.k8s.aws", kind: NODE_CLASSES.kind, name } } };
    const pool = await this.objects.create(NODE_POOLS, { metadata: { name }, spec: { replicas, template } });
    await this.objects.until(`the nodes of ${name}`, async () => {
      const claims = claimsOf(name, await this.objects.list(NODE_CLAIMS));
      return claims.filter(({ metadata }) => this.isProvisioned(pathOf(NODE_CLAIMS, metadata))).length === replicas;
    });
    return { ...pool, nodeClass };
  }

  override async reconcile(): Promise<void> {
    for (const pool of await this.objects.cached(NODE_POOLS))
      if (!pool.metadata.deletionTimestamp) await this.#fill(pool);
    await super.reconcile();
  }

  async #fill(pool: ApiObject): Promise<void> {
    const {
      metadata: { name },
      spec,
    } = pool;
    const ownerReferences = [ownerReference(NODE_POOLS, pool)];
    for (
      let count = claimsOf(name, await this.objects.cached(NODE_CLAIMS)).length;
      count < (spec.replicas ?? 2);
      count++
    ) {
      const metadata = { name: `${name}-${hash(5)}`, labels: { [POOL_LABEL]: name }, ownerReferences };
      await this.objects.create(NODE_CLAIMS, { metadata, spec: { nodeClassRef: spec.template.spec.nodeClassRef } });
    }
  }

  #provisionClass({ metadata: { name }, spec }: ApiObject): Release {
    const { world, cluster } = this.objects;
    const profile = provisionProfile(world, this.site, name, world.iam.role(spec.role, { account: cluster.account }));
    const templates = new Map<string, LaunchTemplate>();
    this.#classes.set(name, { profile, templates });
    return () => {
      for (const { id } of templates.values())
        if (world.ec2.launchTemplates.has(id)) world.ec2.deleteLaunchTemplate(id);
      world.iam.deleteProfile(profile);
      this.#classes.delete(name);
    };
  }

  async #provisionClaim({ metadata, spec }: ApiObject): Promise<Release | undefined> {
    const { world } = this.objects;
    const node = { nodePool: metadata.labels?.[POOL_LABEL] ?? "", nodeClass: spec.nodeClassRef.name };
    const { profile, templates } = this.#classes.get(node.nodeClass) ?? {};
    if (!templates) return undefined;
    if (!templates.has(node.nodePool)) templates.set(node.nodePool, provisionTemplate(world, this.site, node));
    const { instance, release } = provisionInstance(world, this.site, { ...node, profile });
    this.#nodeNames.set(metadata.name, instance.privateDnsName);
    await this.objects.create(NODES, {
      metadata: { name: instance.privateDnsName, labels: metadata.labels },
      spec: { providerID: `aws:///${instance.zone}/${instance.id}` },
    });
    return release;
  }

  async #drain({ metadata }: ApiObject): Promise<boolean> {
    if (this.drainBlocked) return false;
    const name = this.#nodeNames.get(metadata.name);
    if (name) await this.objects.delete(NODES, { metadata: { name } });
    this.#nodeNames.delete(metadata.name);
    return true;
  }
}

function claimsOf(pool: string, claims: ApiObject[]): ApiObject[] {
  return claims.filter(({ metadata }) => metadata.labels?.[POOL_LABEL] === pool && !metadata.deletionTimestamp);
}
