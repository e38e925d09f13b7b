import type { IncomingHttpHeaders } from "node:http";
import { type HttpResponse, jsonResponse } from "../net/http.ts";
import type { ControllerManager } from "./controller-manager.ts";

export interface ApiRequest {
  method: string;
  /** Path and query. */
  url: string;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export interface UserInfo {
  username: string;
  uid?: string;
  groups: string[];
  extra?: Record<string, string[]>;
}

export interface ResourceAttributes {
  verb: string;
  group?: string;
  resource: string;
  namespace?: string;
  name?: string;
}

export interface KubernetesObject {
  metadata: {
    name: string;
    namespace?: string;
    uid?: string;
    resourceVersion?: string;
    creationTimestamp?: string;
    deletionTimestamp?: string;
    finalizers?: string[];
    ownerReferences?: object[];
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
  };
  [field: string]: unknown;
}

/** The two questions that an API server puts to EKS. */
export interface Webhooks {
  authenticate(token: string): UserInfo | undefined;
  /** Asked only when RBAC has not allowed the request. No attributes means a path such as /metrics. */
  authorize(user: UserInfo, attributes: ResourceAttributes | undefined): boolean;
}

export type BackendKind = "real" | "embedded";

export interface KubernetesApi {
  readonly kind: BackendKind;
  /** Belongs to system:masters and bypasses the webhooks. */
  readonly adminToken: string;
  send(request: ApiRequest): Promise<HttpResponse>;
  /** Stores Nodes in bulk, far faster than a request for each. */
  seedNodes(nodes: KubernetesObject[]): Promise<void>;
  /** What only the real server has. */
  readonly real?: {
    readonly hasControllerManager: boolean;
    /** It ends with the cluster. It takes up to 30 s to notice a kind that is defined after its start. */
    startControllerManager(): Promise<ControllerManager>;
    /** It changes whenever any object does. */
    revision(): Promise<string>;
    /** Stores objects in bulk and unchecked, under a folder of etcd such as `services/specs`. */
    seed(folder: string, objects: KubernetesObject[]): Promise<void>;
  };
  release(): Promise<void>;
}

const REASONS: Record<number, string> = {
  400: "BadRequest",
  401: "Unauthorized",
  403: "Forbidden",
  404: "NotFound",
  405: "MethodNotAllowed",
  409: "Conflict",
  410: "Expired",
  422: "Invalid",
  429: "TooManyRequests",
  503: "ServiceUnavailable",
  504: "Timeout",
};

export function failure(code: number, message: string, reason = REASONS[code] ?? "InternalError"): HttpResponse {
  return jsonResponse(code, {
    kind: "Status",
    apiVersion: "v1",
    metadata: {},
    status: "Failure",
    message,
    reason,
    code,
    ...(code === 404 && { details: { name: /"(.*)" not found$/.exec(message)?.[1] } }),
  });
}

export const HEALTH_PATHS = ["/healthz", "/livez", "/readyz"];

export function bearerToken({ headers }: Pick<ApiRequest, "headers">): string | undefined {
  return headers.authorization?.match(/^Bearer (.+)$/i)?.[1];
}

export function jsonRequest(method: string, url: string, token?: string, body?: unknown): ApiRequest {
  return {
    method,
    url,
    headers: { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) },
    body: Buffer.from(body === undefined ? "" : JSON.stringify(body)),
  };
}

export interface Reply {
  status: number;
  // biome-ignore lint/suspicious/noExplicitAny: tests look into whatever the server sent
  body: any;
}

export function decode({ status, headers, body }: HttpResponse): Reply {
  const text = body.toString();
  return { status, body: headers["content-type"]?.includes("json") ? JSON.parse(text) : text };
}
