import { type CredentialServer, startCredentialServer } from "./aws/credential-server.ts";
import type { Keys, Principal } from "./aws/identities.ts";
import { DEFAULT_SUBNET, DEFAULT_VPC } from "./aws/network.ts";
import { AwsServer } from "./aws/server.ts";
import type { Cluster, ClusterOptions } from "./cluster/cluster.ts";
import { type ClusterHook, Clusters } from "./cluster/clusters.ts";
import { type ControllerOptions, Controllers } from "./controllers/controllers.ts";
import type { BackendKind } from "./kubernetes/api.ts";
import { defaultBackend } from "./kubernetes/pool.ts";
import { type LabProxy, type ProxyOptions, startProxy } from "./net/proxy.ts";
import { startSocksProxy } from "./net/socks.ts";
import { startTunnel, type Tunnel } from "./net/tunnel.ts";
import { World } from "./world.ts";

export const ACCOUNT = "111122223333";
export const REGION = "us-west-2";

export interface LabOptions {
  /** Default: the real API server if it can be had. */
  backend?: BackendKind;
  /** The region also decides the partition. */
  region?: string;
  account?: string;
  /** Serve AWS over HTTPS, under the CA in `lab.aws.certificateAuthority`. */
  https?: boolean;
}

/** A local AWS with EKS clusters in it. Close it when done. */
export class Lab extends World {
  /** The role that creates clusters and runs Terraform, unless a test says otherwise. */
  readonly deployer: Principal;
  readonly clusters: Clusters;
  readonly aws: AwsServer;

  private constructor(
    readonly backend: BackendKind,
    { account = ACCOUNT, region = REGION }: LabOptions,
  ) {
    super(account, region);
    this.deployer = this.iam.role("deployer").allowAll();
    this.clusters = new Clusters(this, backend);
    this.aws = new AwsServer(this, this.clusters);
  }

  static async start(options: LabOptions = {}): Promise<Lab> {
    const lab = new Lab(options.backend ?? (await defaultBackend()), options);
    await lab.aws.start(options.https ?? false);
    return lab;
  }

  createCluster(name: string, options: ClusterOptions = {}): Promise<Cluster> {
    return this.clusters.create(name, options.creator ?? this.deployer, options);
  }

  /** The latest cluster of that name, even if it has been deleted since. */
  cluster(name: string, region?: string): Cluster {
    const cluster = this.clusters.all.findLast((each) => each.name === name && each.region === (region ?? each.region));
    if (!cluster) throw new Error(`The lab has had no cluster named "${name}".`);
    return cluster;
  }

  /** Runs for every cluster created from now on, by whatever means, before any client can see it. */
  onCluster(hook: ClusterHook): void {
    this.clusters.hooks.push(hook);
  }

  /** Something for later, which is called off if the lab closes first. */
  after(ms: number, work: () => unknown): void {
    this.lifetime.after(ms, work);
  }

  /** For the constructor of any AWS SDK client. */
  clientConfig(keys: Keys = this.deployer.keys(), region = this.region) {
    const { accessKeyId, secretAccessKey, sessionToken } = keys;
    return { endpoint: this.aws.url, region, credentials: { accessKeyId, secretAccessKey, sessionToken } };
  }

  startControllers(cluster: Cluster, options?: ControllerOptions): Promise<Controllers> {
    return Controllers.start(this, cluster, options);
  }

  /** Everything in EC2 and ELB that Terraform or a controller has made and not deleted, and instance profiles with tags. */
  inventory(): string[] {
    const { vpcs, subnets, securityGroups, interfaces, volumes, launchTemplates, routing, instances } = this.ec2;
    const maps = [
      vpcs,
      subnets,
      securityGroups,
      interfaces,
      volumes,
      launchTemplates,
      routing,
      this.elb.loadBalancers,
      this.elb.targetGroups,
    ];
    return [
      ...maps.flatMap((all) => [...all.keys()]).filter((id) => id !== DEFAULT_VPC && id !== DEFAULT_SUBNET),
      ...[...instances.values()].filter(({ state }) => state !== "terminated").map(({ id }) => id),
      ...this.iam.profiles.filter(({ tags }) => Object.keys(tags).length > 0).map(({ arn }) => arn),
    ].sort();
  }

  startProxy(options?: ProxyOptions): Promise<LabProxy> {
    return startProxy(this, options);
  }

  startSocksProxy(options?: ProxyOptions): Promise<LabProxy> {
    return startSocksProxy(this, options);
  }

  startCredentialServer(): Promise<CredentialServer> {
    return startCredentialServer(this);
  }

  startTunnel(cluster: Cluster): Promise<Tunnel> {
    return startTunnel(this, cluster.door.port);
  }

  /** Stops everything. Throws what went wrong in hooks and background work, where nobody could catch it. */
  close(): Promise<void> {
    return this.lifetime.end();
  }
}
