import { randomUUID } from "node:crypto";
import {
  type ApiRequest,
  type BackendKind,
  bearerToken,
  failure,
  jsonRequest,
  type KubernetesApi,
} from "../kubernetes/api.ts";
import { leaseApi } from "../kubernetes/pool.ts";
import type { HttpResponse } from "../net/http.ts";
import type { World } from "../world.ts";
import { AwsAuth, type AwsAuthContent, CONFIG_MAPS_PATH } from "./aws-auth.ts";
import type { Cluster } from "./cluster.ts";
import type { Backend } from "./front-door.ts";
import { mapsNodes } from "./node-kinds.ts";
import { verifyToken } from "./token.ts";

/** Joins a cluster to the API server that it has on lease. */
export class ControlPlane implements Backend {
  api!: KubernetesApi;
  awsAuth!: AwsAuth;
  /** Put before each token, so that nothing the server cached for an earlier cluster or era is found again. */
  #era = `${randomUUID()}.`;

  constructor(
    private readonly world: World,
    private readonly cluster: Cluster,
  ) {}

  get name(): string {
    return this.cluster.name;
  }

  async start(kind: BackendKind): Promise<void> {
    const { authenticator } = this.cluster;
    this.api = await leaseApi(kind, {
      authenticate: (token) => authenticator.authenticate(token.slice(this.#era.length)),
      authorize: (user, attributes) => authenticator.authorize(user, attributes),
    });
    this.world.lifetime.onEnd(() => this.api.release());
    this.awsAuth = new AwsAuth(this.api, (by, before, after) => this.#recordChange(by, before, after));
  }

  forgetTokens(): void {
    this.#era = `${randomUUID()}.`;
  }

  callerOf(token: string): string | undefined {
    const session = verifyToken(this.world, this.cluster, token);
    return typeof session === "string" ? undefined : session.principal.arn;
  }

  usernameOf(token: string): string | undefined {
    return token === this.api.adminToken ? "lab-admin" : this.cluster.authenticator.usernameOf(token);
  }

  async send(original: ApiRequest, by: string): Promise<HttpResponse> {
    const token = bearerToken(original);
    const request =
      token && token !== this.api.adminToken
        ? { ...original, headers: { ...original.headers, authorization: `Bearer ${this.#era}${token}` } }
        : original;
    const { method, url } = request;
    if (/[?&]watch=(true|1)/.test(url)) return failure(405, "the lab does not serve watches");
    if (method !== "GET" && url.startsWith(CONFIG_MAPS_PATH)) return this.awsAuth.write(request, by);

    const response = await this.api.send(request);
    const namespace = /^\/api\/v1\/namespaces\/([^/?]+)(\?|$)/.exec(url)?.[1];
    if (method === "DELETE" && namespace && response.status === 200 && !this.api.real?.hasControllerManager)
      await this.#finalize(namespace);
    return response;
  }

  /** In place of the controller manager, since clients wait until a namespace is gone. */
  async #finalize(name: string): Promise<void> {
    const path = `/api/v1/namespaces/${name}`;
    const { body } = await this.api.send(jsonRequest("GET", path, this.api.adminToken));
    await this.api.send(
      jsonRequest("PUT", `${path}/finalize`, this.api.adminToken, { ...JSON.parse(`${body}`), spec: {} }),
    );
  }

  #recordChange(by: string, before?: AwsAuthContent, after?: AwsAuthContent): void {
    const { name: cluster, nodes, authenticator } = this.cluster;
    const what = !before ? "created" : after ? "updated" : "deleted";
    this.world.record.add({ type: "aws-auth", cluster, what, by, before, after });

    for (const role of new Set(nodes.living.map((node) => node.role))) {
      if (mapsNodes(before?.roles[role.canonicalArn.toLowerCase()]) && !authenticator.admitsNodes(role)) {
        this.world.record.add({ type: "stranded", cluster, role: role.arn, by });
      }
    }
  }
}
