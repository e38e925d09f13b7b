import type { World } from "../world.ts";
import { AwsError } from "./errors.ts";
import type { Principal } from "./identities.ts";
import {
  type CniInterfaceOptions,
  markedByCni,
  markedByResourceController,
  type PodInterfaceOptions,
} from "./network/cni.ts";
import { dependencyViolation, missing } from "./network/errors.ts";
import { authorize } from "./network/permissions.ts";
import {
  type Instance,
  type LaunchTemplate,
  type Location,
  type NetworkInterface,
  type Permission,
  type Placement,
  type Resource,
  resourceId,
  type SecurityGroup,
  type SecurityGroupRule,
  type Subnet,
  type Volume,
  type Vpc,
} from "./network/resources.ts";

export * from "./network/resources.ts";

export const DEFAULT_VPC = "vpc-0a1b2c3d4e5f60718";
export const DEFAULT_SUBNET = "subnet-0a1b2c3d4e5f60718";

/**
 * What EC2 holds, and what keeps each thing from being deleted.
 * A VPC or subnet need not exist for something to be put in it, so that configurations can make up their ids.
 */
export class Network {
  readonly vpcs = new Map<string, Vpc>();
  readonly subnets = new Map<string, Subnet>();
  readonly instances = new Map<string, Instance>();
  readonly securityGroups = new Map<string, SecurityGroup>();
  readonly interfaces = new Map<string, NetworkInterface>();
  readonly volumes = new Map<string, Volume>();
  readonly launchTemplates = new Map<string, LaunchTemplate>();
  /** Gateways, addresses, route tables and network ACLs. A default table or ACL goes only with its VPC. */
  readonly routing = new Map<string, Resource & { vpcId?: string; isDefault?: boolean }>();
  /** Node groups fail unless their instance type is one that an account on AWS's free plan may launch. */
  freePlan = false;
  /** How long a terminated instance stays `shutting-down`, holding its interfaces. */
  shuttingDownMs = 300;
  /** Filter each page after cutting it, as EC2 may, so that a page can be empty and still have a successor. */
  sparsePages = false;

  constructor(private readonly world: World) {
    const vpc = this.#vpc({ id: DEFAULT_VPC });
    this.vpcs.set(vpc.id, vpc);
    this.subnets.set(DEFAULT_SUBNET, this.#subnet({ id: DEFAULT_SUBNET }));
  }

  /** With the security group `default`, which goes only with the VPC. */
  addVpc(options: Partial<Vpc> = {}): Vpc {
    const vpc = this.#add(this.vpcs, this.#vpc(options));
    const group = this.#securityGroup("default", { account: vpc.account, region: vpc.region, vpcId: vpc.id });
    authorize(group, [{ egress: false, protocol: "-1", referencedGroupId: group.id }]);
    this.securityGroups.set(group.id, group);
    return vpc;
  }

  deleteVpc(id: string): void {
    if (this.contentsOf(id).length > 0)
      throw dependencyViolation(`The vpc '${id}' has dependencies and cannot be deleted.`);
    this.#remove(this.vpcs, id);
    for (const all of [this.securityGroups, this.routing])
      for (const each of all.values()) if (each.vpcId === id) all.delete(each.id);
  }

  /** The ids of all that keeps a VPC from being deleted. */
  contentsOf(vpcId: string): string[] {
    const groups = [...this.securityGroups.values()].filter(({ name }) => name !== "default");
    const routing = [...this.routing.values()].filter(({ isDefault }) => !isDefault);
    return [...this.subnets.values(), ...groups, ...routing, ...this.#occupants()]
      .filter((each) => each.vpcId === vpcId)
      .map(({ id }) => id);
  }

  addSubnet(options: Partial<Subnet> = {}): Subnet {
    return this.#add(this.subnets, this.#subnet(options));
  }

  deleteSubnet(id: string): void {
    if (this.#occupants().some(({ subnetId }) => subnetId === id)) {
      throw dependencyViolation(`The subnet '${id}' has dependencies and cannot be deleted.`);
    }
    this.#remove(this.subnets, id);
  }

  addSecurityGroup(name: string, options: Partial<SecurityGroup> = {}): SecurityGroup {
    return this.#add(this.securityGroups, this.#securityGroup(name, options));
  }

  /** An ingress rule for every protocol, unless told otherwise. */
  addRule(group: SecurityGroup, permission: Partial<Permission>): SecurityGroupRule {
    return authorize(group, [{ egress: false, protocol: "-1", ...permission }])[0] as SecurityGroupRule;
  }

  get rules(): SecurityGroupRule[] {
    return [...this.securityGroups.values()].flatMap(({ rules }) => rules);
  }

  deleteSecurityGroup(id: string): void {
    if (this.securityGroups.get(id)?.name === "default") {
      throw new AwsError(
        400,
        "CannotDelete",
        `the specified group: "${id}" name: "default" cannot be deleted by a user`,
      );
    }
    const held =
      this.#occupants().some(({ securityGroupIds }) => securityGroupIds.includes(id)) ||
      this.rules.some((rule) => rule.referencedGroupId === id && rule.groupId !== id);
    if (held && this.securityGroups.has(id)) throw dependencyViolation(`resource ${id} has a dependent object`);
    this.#remove(this.securityGroups, id);
  }

  /** Given a subnet, the instance also gets a primary interface there. */
  launch(role: Principal | undefined, options: Partial<Instance> = {}): Instance {
    const placement = this.#place(options);
    const serial = this.instances.size + 10;
    const privateIp = `10.0.${Math.floor(serial / 250)}.${(serial % 250) + 1}`;
    const domain = placement.region === "us-east-1" ? "ec2.internal" : `${placement.region}.compute.internal`;
    const instance: Instance = {
      id: resourceId("i"),
      instanceType: "m5.large",
      zone: this.subnets.get(options.subnetId ?? "")?.zone ?? `${placement.region}a`,
      securityGroupIds: [],
      privateIp,
      privateDnsName: `ip-${privateIp.replaceAll(".", "-")}.${domain}`,
      state: "running",
      terminationProtection: false,
      stopProtection: false,
      profile: role && this.world.iam.profileFor(role),
      launchedAt: new Date(),
      tags: {},
      ...options,
      ...placement,
    };
    this.instances.set(instance.id, instance);
    const { id: instanceId, subnetId, securityGroupIds, managed } = instance;
    if (subnetId) {
      const attachment = { instanceId, status: "attached", deleteOnTermination: true } as const;
      this.addInterface({ ...placement, subnetId, securityGroupIds, attachment, managed });
    }
    return instance;
  }

  /** Whatever its protection. Interfaces and volumes without `deleteOnTermination` are detached and stay. */
  terminate(instance: Instance, afterMs = this.shuttingDownMs): void {
    if (instance.state === "shutting-down" || instance.state === "terminated") return;
    instance.state = "shutting-down";
    instance.stoppedAt = Date.now();
    const finish = () => {
      instance.state = "terminated";
      for (const eni of this.interfaces.values()) {
        if (eni.attachment?.instanceId !== instance.id) continue;
        const { deleteOnTermination } = eni.attachment;
        this.detach(eni);
        if (deleteOnTermination) this.deleteInterface(eni.id);
      }
      for (const volume of this.volumes.values()) {
        if (volume.instanceId !== instance.id) continue;
        volume.instanceId = undefined;
        if (volume.deleteOnTermination) this.deleteVolume(volume.id);
      }
      this.world.record.add({ type: "network", id: instance.id, what: "terminated" });
    };
    if (afterMs > 0) this.world.lifetime.after(afterMs, finish);
    else finish();
  }

  addInterface(options: Partial<NetworkInterface> = {}): NetworkInterface {
    return this.#add(this.interfaces, {
      id: resourceId("eni"),
      securityGroupIds: [],
      description: "",
      status: options.attachment || options.trunkId ? "in-use" : "available",
      interfaceType: "interface",
      requesterManaged: false,
      tags: {},
      ...options,
      subnetId: options.subnetId ?? DEFAULT_SUBNET,
      ...this.#place(options),
    });
  }

  /** An interface marked as the VPC CNI marks its own. Without `attachment` it has been leaked. */
  addCniInterface(options: CniInterfaceOptions): NetworkInterface {
    return this.addInterface(markedByCni(options));
  }

  addTrunkInterface(options: PodInterfaceOptions): NetworkInterface {
    return this.addInterface(markedByResourceController("trunk", options));
  }

  /** With a `trunkId` it is in use until that trunk is detached. */
  addBranchInterface(options: PodInterfaceOptions): NetworkInterface {
    return this.addInterface(markedByResourceController("branch", options));
  }

  detach(target: NetworkInterface): void {
    Object.assign(target, { status: "available", attachment: undefined, trunkId: undefined });
    if (target.interfaceType !== "trunk") return;
    for (const branch of this.interfaces.values()) if (branch.trunkId === target.id) this.detach(branch);
  }

  deleteInterface(id: string): void {
    const target = this.interfaces.get(id);
    if (target && target.status !== "available") {
      throw new AwsError(400, "InvalidNetworkInterface.InUse", `Interface: [${id}] in use.`);
    }
    this.#remove(this.interfaces, id);
  }

  addVolume(options: Partial<Volume> = {}): Volume {
    const location = this.#locate(options);
    const zone = `${location.region}a`;
    return this.#add(this.volumes, {
      id: resourceId("vol"),
      zone,
      sizeGiB: 8,
      createdAt: new Date(),
      tags: {},
      ...options,
      ...location,
    });
  }

  deleteVolume(id: string): void {
    const instanceId = this.volumes.get(id)?.instanceId;
    if (instanceId) throw new AwsError(400, "VolumeInUse", `Volume ${id} is currently attached to ${instanceId}`);
    this.#remove(this.volumes, id);
  }

  addLaunchTemplate(name: string, options: Partial<LaunchTemplate> = {}): LaunchTemplate {
    return this.#add(this.launchTemplates, {
      id: resourceId("lt"),
      name,
      defaultVersion: 1,
      versions: [{ number: 1, data: {} }],
      createdAt: new Date(),
      tags: {},
      ...options,
      ...this.#locate(options),
    });
  }

  deleteLaunchTemplate(id: string): void {
    this.#remove(this.launchTemplates, id);
  }

  /** Everything that can be tagged. */
  get resources(): Resource[] {
    const { vpcs, subnets, instances, securityGroups, interfaces, volumes, launchTemplates, rules, routing } = this;
    return [vpcs, subnets, instances, securityGroups, interfaces, volumes, launchTemplates, rules, routing].flatMap(
      (all): Resource[] => [...all.values()],
    );
  }

  /** What holds a subnet and security groups. */
  #occupants(): (Instance | NetworkInterface)[] {
    return [...this.interfaces.values(), ...[...this.instances.values()].filter(({ state }) => state !== "terminated")];
  }

  #vpc(options: Partial<Vpc>): Vpc {
    const attributes = { enableDnsSupport: true, enableDnsHostnames: false, enableNetworkAddressUsageMetrics: false };
    return { id: resourceId("vpc"), cidr: "10.0.0.0/16", attributes, tags: {}, ...options, ...this.#locate(options) };
  }

  #subnet(options: Partial<Subnet>): Subnet {
    const placement = this.#place(options);
    const zone = options.zone ?? `${placement.region}a`;
    return {
      id: resourceId("subnet"),
      cidr: "10.0.0.0/20",
      mapPublicIpOnLaunch: false,
      tags: {},
      ...options,
      ...placement,
      zone,
    };
  }

  #securityGroup(name: string, options: Partial<SecurityGroup>): SecurityGroup {
    const group = {
      id: resourceId("sg"),
      name,
      description: name,
      rules: [],
      tags: {},
      ...options,
      ...this.#place(options),
    };
    authorize(group, [{ egress: true, protocol: "-1", cidrIpv4: "0.0.0.0/0" }]);
    return group;
  }

  #add<T extends Resource>(all: Map<string, T>, resource: T): T {
    all.set(resource.id, resource);
    this.world.record.add({ type: "network", id: resource.id, what: "created" });
    return resource;
  }

  #remove(all: Map<string, Resource>, id: string): void {
    if (!all.delete(id)) throw missing(id);
    this.world.record.add({ type: "network", id, what: "deleted" });
  }

  #locate({ account = this.world.account, region = this.world.region }: Partial<Location>): Location {
    return { account, region };
  }

  #place(options: Partial<Placement> & { subnetId?: string }): Placement {
    const vpcId = options.vpcId ?? this.subnets.get(options.subnetId ?? "")?.vpcId ?? DEFAULT_VPC;
    return { ...this.#locate(options), vpcId };
  }
}
