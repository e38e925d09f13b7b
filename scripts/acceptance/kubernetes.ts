import type { V1ConfigMap, V1NodeList } from "@kubernetes/client-node";
import { parse, stringify } from "yaml";
import { describeCluster } from "../../src/aws/eks.ts";
import type { Aws } from "../../src/aws/index.ts";
import { createDependencies } from "../../src/cluster/dependencies.ts";
import { caPemOf } from "../../src/cluster/description.ts";
import type { HttpRequest, Transport } from "../../src/kubernetes/index.ts";
import { SECOND } from "../../src/support/duration.ts";
import { roleArn, type Suite } from "./suite.ts";

export const AWS_AUTH = "/api/v1/namespaces/kube-system/configmaps/aws-auth";

const WRITE_ATTEMPTS = 5;

export interface Reply<Body> {
  readonly status: number;
  /** Empty unless the reply is a JSON object. */
  readonly body: Body & { readonly message?: string };
}

export interface RoleEntry {
  readonly rolearn: string;
  readonly username?: string;
  readonly groups?: readonly string[];
}

/** Single requests to one life of the cluster, with none of the provider's waits, retries or parsing. */
export class Kubernetes {
  private constructor(
    private readonly transport: Transport,
    private readonly aws: Aws,
    private readonly name: string,
  ) {}

  /** As the caller, or as one of the stack's roles. */
  static async open(suite: Suite, role?: string): Promise<Kubernetes> {
    const { name, region } = suite;
    const description = await describeCluster(suite.aws, name);
    const ca = description && caPemOf(description);
    if (!description?.endpoint || !ca) throw new Error("EKS reports no endpoint for the cluster.");
    const assumeRoles = role ? [{ roleArn: roleArn(suite, role) }] : [];
    const { aws, connect } = createDependencies({ region, assumeRoles }, process.env, () => {});
    const transport = await connect({ url: description.endpoint, ca });
    return new Kubernetes(transport, role ? aws.in(region, new AbortController().signal) : suite.aws, name);
  }

  async request<Body = object>(method: HttpRequest["method"], path: string, body?: object): Promise<Reply<Body>> {
    const { token } = await this.aws.signClusterToken(this.name);
    return this.send({ method, path, body, token });
  }

  anonymously(path: string): Promise<Reply<object>> {
    return this.send({ method: "GET", path });
  }

  /** As `request`, but gives the body, and throws on any failure. */
  async must<Body = object>(method: HttpRequest["method"], path: string, body?: object): Promise<Body> {
    const reply = await this.request<Body>(method, path, body);
    if (reply.status >= 300) throw new Error(`${method} ${path} answered ${statusOf(reply)}`);
    return reply.body;
  }

  /** Reads, changes and writes an object, again if someone else wrote first. */
  async edit<Body extends object>(path: string, change: (object: Body) => Body): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      const reply = await this.request("PUT", path, change(await this.must<Body>("GET", path)));
      if (reply.status === 200) return;
      if (reply.status !== 409 || attempt === WRITE_ATTEMPTS)
        throw new Error(`PUT ${path} answered ${statusOf(reply)}`);
    }
  }

  async roleEntries(): Promise<RoleEntry[]> {
    const reply = await this.request<V1ConfigMap>("GET", AWS_AUTH);
    if (reply.status !== 200 && reply.status !== 404) throw new Error(`GET ${AWS_AUTH} answered ${statusOf(reply)}`);
    return entriesIn(reply.body);
  }

  editRoleEntries(change: (entries: RoleEntry[]) => RoleEntry[]): Promise<void> {
    return this.edit<V1ConfigMap>(AWS_AUTH, (map) => withData(map, { mapRoles: stringify(change(entriesIn(map))) }));
  }

  async hasReadyEc2Node(): Promise<boolean> {
    const { items } = await this.must<V1NodeList>("GET", "/api/v1/nodes");
    return items.some(
      ({ metadata, status }) =>
        metadata?.labels?.["eks.amazonaws.com/compute-type"] !== "fargate" &&
        status?.conditions?.some((each) => each.type === "Ready" && each.status === "True"),
    );
  }

  private async send<Body>(request: Omit<HttpRequest, "timeoutMs" | "signal">): Promise<Reply<Body>> {
    // Minutes pass between requests, and the API servers are replaced in an update.
    const { status, body } = await this.transport({
      ...request,
      newConnection: true,
      timeoutMs: 35 * SECOND,
      signal: new AbortController().signal,
    });
    return { status, body: body.startsWith("{") ? JSON.parse(body) : {} };
  }
}

export function entriesIn({ data }: V1ConfigMap): RoleEntry[] {
  return parse(data?.mapRoles ?? "") ?? [];
}

export function withData(map: V1ConfigMap, data: Readonly<Record<string, string>>): V1ConfigMap {
  return { ...map, data: { ...map.data, ...data } };
}

export function withAnnotation(map: V1ConfigMap, key: string, value: string): V1ConfigMap {
  return { ...map, metadata: { ...map.metadata, annotations: { ...map.metadata?.annotations, [key]: value } } };
}

export function statusOf({ status, body }: Reply<unknown>): string {
  return body.message ? `${status} (${body.message})` : `${status}`;
}
