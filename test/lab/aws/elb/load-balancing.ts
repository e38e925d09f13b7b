import { randomBytes } from "node:crypto";
import type { World } from "../../world.ts";
import { AwsError } from "../errors.ts";
import { DEFAULT_SUBNET, DEFAULT_VPC, type Placement, type Tags } from "../network.ts";
import { partitionOf } from "../partitions.ts";

export interface Target {
  /** An instance's id, an IP address or a Lambda function's ARN. */
  id: string;
  /** The instance on which an IP address lives. Without one it is outside the lab, and stays healthy. */
  instanceId?: string;
  /** What its health checks say, whatever it runs on. */
  health?: keyof typeof REASONS | "healthy";
}

export interface TargetHealth {
  State: string;
  Reason?: string;
}

const REASONS = {
  initial: "Elb.InitialHealthChecking",
  unhealthy: "Target.FailedHealthChecks",
  draining: "Target.DeregistrationInProgress",
  unavailable: "Target.HealthCheckDisabled",
};

export interface TargetGroup extends Placement {
  arn: string;
  name: string;
  /** Default: whatever its targets are. A group of Lambda functions is in no VPC. */
  targetType?: "instance" | "ip" | "lambda";
  /** Default: on, but for Lambda. A target that is not checked is `unavailable`, and gets traffic all the same. */
  healthCheckEnabled?: boolean;
  targets: Target[];
  tags: Tags;
}

export interface LoadBalancer extends Placement {
  arn: string;
  name: string;
  type: "classic" | "application" | "network";
  scheme: "internet-facing" | "internal";
  subnetIds: string[];
  securityGroupIds: string[];
  /** One listener forwards to each. A classic load balancer has `targets` in their place. */
  targetGroupArns: string[];
  targets: Target[];
  deletionProtection: boolean;
  /** A VPC endpoint service is in front of it, so it cannot be deleted. */
  endpointService: boolean;
  createdAt: Date;
  tags: Tags;
}

const ARN_KIND = { application: "app", network: "net" };

/** What Elastic Load Balancing holds, by ARN. Tests may change any field. */
export class LoadBalancing {
  readonly loadBalancers = new Map<string, LoadBalancer>();
  readonly targetGroups = new Map<string, TargetGroup>();
  /** How long a deleted load balancer's interfaces go on holding its subnets and security groups. */
  interfacesLingerMs = 500;
  /** How long its listeners go on holding their target groups. */
  listenersLingerMs = 200;
  /** How long health checks take to notice that an instance has been terminated. */
  healthLagMs = 300;
  /** What every health check is said to be. AWS allows no interval under five seconds, which tests cannot spare. */
  healthCheck = { intervalSeconds: 1, unhealthyThreshold: 2 };
  readonly #interfaces = new Map<string, string[]>();
  /** The interfaces of internet-facing load balancers, which outlast them. */
  readonly #publicInterfaces: string[] = [];
  readonly #lingering = new Set<LoadBalancer>();

  constructor(private readonly world: World) {}

  /** An application load balancer unless told otherwise, with an interface in each of its subnets. */
  addLoadBalancer(name: string, options: Partial<LoadBalancer> = {}): LoadBalancer {
    const { type = "application", subnetIds = [DEFAULT_SUBNET], securityGroupIds = [] } = options;
    const placement = this.#place({ vpcId: this.world.ec2.subnets.get(subnetIds[0] ?? "")?.vpcId, ...options });
    const path = type === "classic" ? name : `${ARN_KIND[type]}/${name}/${suffix()}`;
    const balancer: LoadBalancer = {
      arn: arnOf(placement, `loadbalancer/${path}`),
      name,
      type,
      scheme: "internet-facing",
      subnetIds,
      securityGroupIds,
      targetGroupArns: [],
      targets: [],
      deletionProtection: false,
      endpointService: false,
      createdAt: new Date(),
      tags: {},
      ...options,
      ...placement,
    };
    this.loadBalancers.set(balancer.arn, balancer);
    this.#record(balancer, "created");
    const interfaces = subnetIds.map((subnetId) =>
      this.world.ec2.addInterface({
        ...placement,
        subnetId,
        securityGroupIds,
        description: `ELB ${path}`,
        interfaceType: type === "network" ? "network_load_balancer" : "interface",
        requesterId: "amazon-elb",
        requesterManaged: true,
        attachment: { status: "attached" },
      }),
    );
    this.#interfaces.set(
      balancer.arn,
      interfaces.map(({ id }) => id),
    );
    if (balancer.scheme === "internet-facing") this.#publicInterfaces.push(...interfaces.map(({ id }) => id));
    return balancer;
  }

  /** While it has, the VPC's internet gateway cannot be detached. */
  hasPublicAddressIn(vpcId: string | undefined): boolean {
    return !!vpcId && this.#publicInterfaces.some((id) => this.world.ec2.interfaces.get(id)?.vpcId === vpcId);
  }

  /** It leaves every list at once, and lets go of what it holds later. */
  deleteLoadBalancer(balancer: LoadBalancer): void {
    const { arn } = balancer;
    if (balancer.deletionProtection) {
      throw new AwsError(
        400,
        "OperationNotPermitted",
        `Load balancer '${arn}' cannot be deleted because deletion protection is enabled`,
      );
    }
    if (balancer.endpointService) {
      throw new AwsError(
        400,
        "ResourceInUse",
        `Load balancer '${arn}' cannot be deleted because it is currently associated with another service`,
      );
    }
    if (!this.loadBalancers.delete(arn)) return;
    this.#record(balancer, "deleted");
    const { ec2, lifetime } = this.world;
    const interfaceIds = this.#interfaces.get(arn) ?? [];
    this.#lingering.add(balancer);
    lifetime.after(this.listenersLingerMs, () => this.#lingering.delete(balancer));
    lifetime.after(this.interfacesLingerMs, () => {
      for (const eni of interfaceIds.flatMap((id) => ec2.interfaces.get(id) ?? [])) {
        ec2.detach(eni);
        ec2.deleteInterface(eni.id);
      }
    });
  }

  addTargetGroup(name: string, options: Partial<TargetGroup> = {}): TargetGroup {
    const placement = this.#place(options);
    const arn = arnOf(placement, `targetgroup/${name}/${suffix()}`);
    const group = { arn, name, targets: [], tags: {}, ...options, ...placement };
    this.targetGroups.set(group.arn, group);
    this.#record(group, "created");
    return group;
  }

  deleteTargetGroup(group: TargetGroup): void {
    if ([...this.loadBalancers.values(), ...this.#lingering].some((each) => each.targetGroupArns.includes(group.arn))) {
      throw new AwsError(
        400,
        "ResourceInUse",
        `Target group '${group.arn}' is currently in use by a listener or a rule`,
      );
    }
    if (this.targetGroups.delete(group.arn)) this.#record(group, "deleted");
  }

  /** The target fails its checks for a while, and recovers. */
  flap(target: Target, forMs: number): void {
    target.health = "unhealthy";
    this.world.lifetime.after(forMs, () => {
      target.health = undefined;
    });
  }

  /** For a target that is in use and checked. ELB knows that an instance has stopped, but an address only times out. */
  healthOf({ id, instanceId = id, health }: Target): TargetHealth {
    if (health) return health === "healthy" ? { State: health } : { State: health, Reason: REASONS[health] };
    const instance = this.world.ec2.instances.get(instanceId);
    const answers = instance
      ? instance.state === "running" || Date.now() < (instance.stoppedAt ?? 0) + this.healthLagMs
      : !instanceId.startsWith("i-");
    if (answers) return { State: "healthy" };
    return id === instanceId
      ? { State: "unused", Reason: "Target.InvalidState" }
      : { State: "unhealthy", Reason: "Target.Timeout" };
  }

  #record({ arn }: { arn: string }, what: "created" | "deleted"): void {
    this.world.record.add({ type: "network", id: arn, what });
  }

  #place({ account = this.world.account, region = this.world.region, vpcId = DEFAULT_VPC }: Partial<Placement>) {
    return { account, region, vpcId };
  }
}

export function targetTypeOf({ targetType, targets: [first] }: TargetGroup): NonNullable<TargetGroup["targetType"]> {
  return targetType ?? (first?.id.startsWith("i-") ? "instance" : first?.id.includes(":lambda:") ? "lambda" : "ip");
}

export const isChecked = (group: TargetGroup) => group.healthCheckEnabled ?? targetTypeOf(group) !== "lambda";

const suffix = () => randomBytes(8).toString("hex");

function arnOf({ account, region }: Placement, resource: string): string {
  return `arn:${partitionOf(region).name}:elasticloadbalancing:${region}:${account}:${resource}`;
}
