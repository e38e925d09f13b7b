import { randomUUID } from "node:crypto";
import { inUse, invalidParameter } from "../aws/errors.ts";
import { type Keys, Principal } from "../aws/identities.ts";
import { DEFAULT_VPC } from "../aws/network.ts";
import { partitionOf } from "../aws/partitions.ts";
import { type BackendKind, decode, jsonRequest, type Reply } from "../kubernetes/api.ts";
import type { PolicyRule } from "../kubernetes/rbac.ts";
import { type Authority, leaseAuthority } from "../net/certificates.ts";
import { LOOPBACK } from "../net/listen.ts";
import type { World } from "../world.ts";
import { type AccessDelays, AccessEntries } from "./access-entries.ts";
import { Admission } from "./admission.ts";
import { Authenticator } from "./authenticator.ts";
import { ControlPlane } from "./control-plane.ts";
import { FrontDoor } from "./front-door.ts";
import { type Grant, grant } from "./grant.ts";
import { NodeGroup, type NodeGroupOptions } from "./node-group.ts";
import { Nodes } from "./nodes.ts";
import { createToken } from "./token.ts";

export const AUTHENTICATION_MODES = ["CONFIG_MAP", "API_AND_CONFIG_MAP", "API"] as const;
export type AuthenticationMode = (typeof AUTHENTICATION_MODES)[number];
export type ClusterStatus = "CREATING" | "ACTIVE" | "UPDATING" | "DELETING" | "FAILED" | "PENDING";

export interface ClusterOptions {
  /** Default: the lab's deployer. The cluster is in its account. */
  creator?: Principal;
  region?: string;
  status?: ClusterStatus;
  authenticationMode?: AuthenticationMode;
  /** False withholds the access entry that the creator gets outside CONFIG_MAP mode. */
  creatorIsAdmin?: boolean;
  accessDelays?: Partial<AccessDelays>;
  /** How long ago it was created. */
  ageMs?: number;
  version?: string;
  tags?: Record<string, string>;
  /** Reported by DescribeCluster. Whether the endpoint answers is up to the door. */
  privateOnly?: boolean;
  /** The name in the endpoint, and the only one in the certificate. It still listens on loopback. */
  hostname?: string;
  vpcId?: string;
  /** Further fields for DescribeCluster, which replace the lab's own. */
  details?: Record<string, unknown>;
}

/** One life of an EKS cluster. Creating its name again gives another object, endpoint and CA. */
export class Cluster {
  readonly id = randomUUID();
  readonly account: string;
  readonly partition: string;
  readonly arn: string;
  readonly vpcId: string;
  readonly nodeGroups = new Map<string, NodeGroup>();
  readonly nodes: Nodes;
  readonly accessEntries: AccessEntries;
  readonly admission: Admission;
  readonly authenticator: Authenticator;
  readonly door: FrontDoor;
  createdAt: Date;
  version: string;
  tags: Record<string, string>;
  privateOnly: boolean;
  details: Record<string, unknown>;
  /** Where EKS maps a managed group's role in API_AND_CONFIG_MAP mode. AWS's own sources disagree. */
  mapsManagedNodesIn: "both" | "aws-auth" | "access-entries" = "both";
  readonly #controlPlane: ControlPlane;
  #status: ClusterStatus | "DELETED" = "CREATING";
  #mode: AuthenticationMode;
  #authorities: Authority[] = [];

  constructor(
    private readonly world: World,
    readonly name: string,
    readonly region: string,
    readonly creator: Principal,
    private readonly options: ClusterOptions,
  ) {
    this.account = creator.account;
    this.partition = partitionOf(region).name;
    this.arn = `arn:${this.partition}:eks:${region}:${this.account}:cluster/${name}`;
    this.vpcId = options.vpcId ?? DEFAULT_VPC;
    this.createdAt = new Date(Date.now() - (options.ageMs ?? 0));
    this.version = options.version ?? "1.34";
    this.tags = options.tags ?? {};
    this.privateOnly = options.privateOnly ?? false;
    this.details = options.details ?? {};
    this.#mode = options.authenticationMode ?? "CONFIG_MAP";
    this.nodes = new Nodes(world, this);
    this.accessEntries = new AccessEntries(world, this);
    Object.assign(this.accessEntries.delays, options.accessDelays);
    this.admission = new Admission(world, this);
    this.authenticator = new Authenticator(world, this);
    this.#controlPlane = new ControlPlane(world, this);
    this.door = new FrontDoor(world, this.#controlPlane);
  }

  async start(backend: BackendKind): Promise<void> {
    await this.#controlPlane.start(backend);
    await Promise.all([this.admission.start(), this.rotateCa()]);
    await this.door.start();
    this.setStatus(this.options.status ?? "ACTIVE");
    if (this.#mode !== "CONFIG_MAP" && this.options.creatorIsAdmin !== false) this.#admitCreator(this.options.ageMs);
  }

  get api() {
    return this.#controlPlane.api;
  }

  get awsAuth() {
    return this.#controlPlane.awsAuth;
  }

  get status(): ClusterStatus | "DELETED" {
    return this.#status;
  }

  get authenticationMode(): AuthenticationMode {
    return this.#mode;
  }

  get endpoint(): string {
    return `https://${this.options.hostname ?? LOOPBACK}:${this.door.port}`;
  }

  /** The PEM bundle that DescribeCluster reports. */
  get certificateAuthority(): string {
    return this.#authorities.map(({ certificate }) => certificate).join("");
  }

  childArn(kind: string, path: string): string {
    return `${this.arn.replace(":cluster/", `:${kind}/`)}/${path}`;
  }

  /** Changes what DescribeCluster says. The door is set apart from it. */
  setStatus(status: ClusterStatus): void {
    if (this.#status === "DELETED") return;
    this.#status = status;
    this.#record(status);
  }

  /** Only one step forward at a time, as on EKS. */
  setAuthenticationMode(mode: AuthenticationMode): void {
    if (AUTHENTICATION_MODES.indexOf(mode) !== AUTHENTICATION_MODES.indexOf(this.#mode) + 1) {
      throw invalidParameter(`Unsupported authentication mode update from ${this.#mode} to ${mode}`);
    }
    this.#mode = mode;
    this.#record(mode);
    if (mode !== "API_AND_CONFIG_MAP") return;
    // The update that changes the mode takes minutes on EKS, so the creator's entry is in effect when it ends.
    this.#admitCreator(Math.max(...Object.values(this.accessEntries.delays)));
    if (this.mapsManagedNodesIn === "aws-auth") return;
    for (const group of this.nodeGroups.values()) if (group.managed) group.ensureAccessEntry();
  }

  /** Serves a certificate from a new CA, and reports a bundle of the old and the new unless told to drop the old. */
  async rotateCa({ keepOld = true } = {}): Promise<void> {
    const authority = await leaseAuthority(this.world.lifetime);
    this.door.present(await authority.issue(this.#names()));
    this.#authorities = [...(keepOld ? this.#authorities.slice(-1) : []), authority];
  }

  /** Serves a certificate with the right name from a CA that DescribeCluster does not report. */
  async presentUntrustedCertificate(): Promise<void> {
    this.door.present(await (await leaseAuthority(this.world.lifetime)).issue(this.#names()));
  }

  /** Has the effect of waiting out the API server's ten-second cache of accepted tokens. */
  forgetTokens(): void {
    this.#controlPlane.forgetTokens();
  }

  token(caller: Principal | Keys = this.creator): string {
    return createToken(caller instanceof Principal ? caller.keys() : caller, this, this.world.now());
  }

  /** A request that goes around the door, as the lab's own administrator unless `as` is a caller or a token. */
  async request(
    method: string,
    url: string,
    { body, as }: { body?: unknown; as?: Principal | Keys | string } = {},
  ): Promise<Reply> {
    const token = typeof as === "object" ? this.token(as) : (as ?? this.api.adminToken);
    return decode(await this.#controlPlane.send(jsonRequest(method, url, token, body), "test"));
  }

  /** As `request`, but gives the body and throws on any failure. */
  async admin(method: string, url: string, body?: unknown): Promise<Reply["body"]> {
    const reply = await this.request(method, url, { body });
    if (reply.status >= 300) throw new Error(`${method} ${url} gave ${reply.status}: ${JSON.stringify(reply.body)}`);
    return reply.body;
  }

  /** Who the API server takes a caller for, with a fresh token, once access entries have settled. Undefined means Unauthorized. */
  async whoIs(caller: Principal | Keys): Promise<{ username: string; groups: string[] } | undefined> {
    await this.accessEntries.settled();
    this.forgetTokens();
    const body = { apiVersion: "authentication.k8s.io/v1", kind: "SelfSubjectReview" };
    const reply = await this.request("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", { body, as: caller });
    return reply.status === 401 ? undefined : reply.body.status.userInfo;
  }

  /** Whether a caller may do something, asked as `whoIs` is. The default is to update aws-auth. */
  async can(caller: Principal | Keys, resourceAttributes: object = UPDATE_AWS_AUTH): Promise<boolean> {
    await this.accessEntries.settled();
    this.forgetTokens();
    const body = {
      apiVersion: "authorization.k8s.io/v1",
      kind: "SelfSubjectAccessReview",
      spec: { resourceAttributes },
    };
    const reply = await this.request("POST", "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", {
      body,
      as: caller,
    });
    return reply.status === 201 && reply.body.status.allowed;
  }

  /** Binds RBAC rules to a Kubernetes group or user, and returns once they are in force. */
  grant(to: Grant, ...rules: [PolicyRule, ...PolicyRule[]]): Promise<void> {
    return grant(this, to, rules);
  }

  async addNodeGroup(options: NodeGroupOptions): Promise<NodeGroup> {
    const name = options.name ?? `group-${randomUUID().slice(0, 8)}`;
    if (this.nodeGroups.has(name))
      throw inUse(`NodeGroup already exists with name ${name} and cluster name ${this.name}`);
    const group = new NodeGroup(this.world, this, name, options);
    this.nodeGroups.set(name, group);
    await group.create();
    return group;
  }

  /** What EKS does with DeleteCluster: it refuses while managed groups remain, and is DELETING for a while. */
  async requestDeletion(deletingMs = 0): Promise<void> {
    if ([...this.nodeGroups.values()].some(({ managed }) => managed)) throw inUse("Cluster has nodegroups attached");
    this.setStatus("DELETING");
    if (deletingMs > 0) this.world.lifetime.after(deletingMs, () => this.delete());
    else await this.delete();
  }

  /** Gone at once, whatever is still in it. */
  async delete(): Promise<void> {
    if (this.#status === "DELETED") return;
    this.#status = "DELETED";
    this.#record("DELETED");
    this.nodes.abandon();
    this.nodeGroups.clear();
    await this.door.remove();
    await this.api.release();
  }

  #names(): string[] {
    return this.options.hostname ? [this.options.hostname] : [LOOPBACK, "localhost"];
  }

  #admitCreator(ageMs?: number): void {
    this.accessEntries.create(this.creator, { policy: "AmazonEKSClusterAdminPolicy", ageMs });
  }

  #record(what: string): void {
    this.world.record.add({ type: "cluster", cluster: this.name, what });
  }
}

const UPDATE_AWS_AUTH = { verb: "update", resource: "configmaps", namespace: "kube-system", name: "aws-auth" };
