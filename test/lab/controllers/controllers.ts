import type { Cluster } from "../cluster/cluster.ts";
import type { ControllerManager } from "../kubernetes/controller-manager.ts";
import type { World } from "../world.ts";
import { ArgoCd } from "./argo-cd.ts";
import { EbsDriver } from "./ebs-driver.ts";
import { Flux } from "./flux.ts";
import { Karpenter } from "./karpenter.ts";
import { defineCustomKinds, SERVICE_ACCOUNTS } from "./kinds.ts";
import { LoadBalancerController } from "./load-balancer-controller.ts";
import { Objects } from "./objects.ts";
import { Repository } from "./repository.ts";
import { ServiceController } from "./service-controller.ts";

const ROUND_MS = 100;
/** Rounds are rare while nothing happens. */
const IDLE_ROUND_MS = 1000;

export interface ControllerOptions {
  /** For every controller. Each also has its own. */
  cleanupMs?: number;
  /** Karpenter, the load balancer controller, Argo CD and Flux run only while their charts' service accounts exist. */
  installedByHelm?: boolean;
}

/** The real controller manager, and stand-ins for what runs in a cluster. They need the real API server, and end with it. */
export class Controllers {
  readonly karpenter: Karpenter;
  readonly loadBalancer: LoadBalancerController;
  readonly service: ServiceController;
  readonly ebs: EbsDriver;
  readonly argoCd: ArgoCd;
  readonly flux: Flux;
  /** What Argo CD and Flux deploy from. */
  readonly repository: Repository;

  private constructor(
    readonly objects: Objects,
    readonly manager: ControllerManager,
    private readonly options: ControllerOptions,
  ) {
    this.karpenter = new Karpenter(objects);
    this.loadBalancer = new LoadBalancerController(objects);
    this.service = new ServiceController(objects);
    this.ebs = new EbsDriver(objects);
    this.repository = new Repository(objects);
    this.argoCd = new ArgoCd(objects, this.repository);
    this.flux = new Flux(objects, this.repository);
    for (const controller of this.#all) controller.cleanupMs = options.cleanupMs ?? controller.cleanupMs;
  }

  static async start(world: World, cluster: Cluster, options: ControllerOptions = {}): Promise<Controllers> {
    if (!cluster.api.real) throw new Error("Controllers need the real API server. Run `node scripts/setup.mjs lab`.");
    const objects = new Objects(world, cluster);
    await defineCustomKinds(objects);
    const controllers = new Controllers(objects, await cluster.api.real.startControllerManager(), options);
    const running = world.lifetime.guard(() => controllers.#run());
    world.lifetime.onEnd(() => running);
    return controllers;
  }

  get #all() {
    return [this.argoCd, this.flux, this.karpenter, this.loadBalancer, this.service, this.ebs];
  }

  async #run(): Promise<void> {
    while (this.objects.alive) {
      try {
        await this.objects.catchUp();
        if (this.options.installedByHelm) await this.#followServiceAccounts();
        for (const controller of this.#all) if (controller.running) await controller.reconcile();
      } catch (error) {
        if (this.objects.alive) throw error;
      }
      await this.#pause();
    }
  }

  async #pause(): Promise<void> {
    const { objects } = this;
    const due = Date.now() + IDLE_ROUND_MS;
    do await objects.world.lifetime.sleep(ROUND_MS);
    while (Date.now() < due && Date.now() > objects.activeAt + IDLE_ROUND_MS);
  }

  async #followServiceAccounts(): Promise<void> {
    const names = (await this.objects.cached(SERVICE_ACCOUNTS)).map(({ metadata }) => metadata.name);
    this.karpenter.running = names.includes("karpenter");
    this.loadBalancer.running = names.includes("aws-load-balancer-controller");
    this.argoCd.running = names.includes("argocd-application-controller");
    this.flux.running = names.includes("kustomize-controller");
  }
}
