import { createServer } from "node:https";
import { json } from "node:stream/consumers";
import {
  type AdmissionKind,
  createPolicy,
  createWebhook,
  deleteAdmission,
  syncAdmission,
} from "../kubernetes/admission.ts";
import type { KubernetesObject, UserInfo } from "../kubernetes/api.ts";
import { createAuthority } from "../net/certificates.ts";
import { LOOPBACK, serve } from "../net/listen.ts";
import type { World } from "../world.ts";
import type { Cluster } from "./cluster.ts";
import { listIn } from "./mappings.ts";

type ConfigMap = KubernetesObject & { data?: Record<string, string> };

export interface AdmissionRequest {
  uid: string;
  operation: "CREATE" | "UPDATE" | "DELETE";
  userInfo: UserInfo;
  dryRun: boolean;
  object: ConfigMap | null;
  oldObject: ConfigMap | null;
}

export interface Denial {
  /** The API server makes it 400 if there is none. */
  code?: number;
  message?: string;
}

/** A webhook or policy that is in force. */
export interface AdmissionRule {
  /** Of the object, as kubectl wants it. A webhook's name in errors is this and ".lab.invalid". */
  name: string;
  remove(): Promise<void>;
}

export const EKS_WEBHOOK = "eks-aws-auth-configmap-validation-webhook";
const VALIDATING = "validatingwebhookconfigurations";

/** The lab's own writes pass, so that a test can set up what predates a webhook. */
const matchConditions = [
  { name: "aws-auth", expression: "request.name == 'aws-auth' && request.userInfo.username != 'lab-admin'" },
];

let identity: ReturnType<typeof createIdentity> | undefined;

async function createIdentity() {
  const authority = await createAuthority("lab-webhooks");
  return { caBundle: btoa(authority.certificate), keyPair: await authority.issue([LOOPBACK]) };
}

/** Admission control over aws-auth, enforced by the real API server. Each call returns once it is in force. */
export class Admission {
  /** Every request that a webhook was asked about. */
  readonly reviews: (AdmissionRequest & { webhook: string })[] = [];
  readonly #handlers = new Map<string, (request: AdmissionRequest) => object | Promise<never>>();
  #endpoint = { url: "", caBundle: "" };

  constructor(
    private readonly world: World,
    private readonly cluster: Cluster,
  ) {}

  /** Installs the webhook that EKS has. */
  async start(): Promise<void> {
    if (this.cluster.api.kind !== "real") return;
    identity ??= createIdentity();
    const { caBundle, keyPair } = await identity;
    const server = createServer(keyPair, (incoming, response) =>
      this.world.lifetime.guard(async () => {
        const { request, ...review } = (await json(incoming)) as { request: AdmissionRequest };
        const webhook = incoming.url?.slice(1).split("?")[0] ?? "";
        this.reviews.push({ ...request, webhook });
        const verdict = await this.#handlers.get(webhook)?.(request);
        response.setHeader("content-type", "application/json");
        response.end(JSON.stringify({ ...review, response: { uid: request.uid, ...verdict } }));
      }),
    );
    this.#endpoint = { url: `https://${LOOPBACK}:${await serve(this.world, server)}`, caBundle };
    await this.validate(EKS_WEBHOOK, refuseNewlyBrokenKeys);
  }

  /** A validating webhook, which allows the request unless `judge` gives a denial. */
  validate(name: string, judge: (request: AdmissionRequest) => Denial | undefined): Promise<AdmissionRule> {
    return this.#serve(VALIDATING, name, (request) => {
      const status = judge(request);
      return { allowed: !status, status };
    });
  }

  /** A validating webhook that denies every write. */
  deny({ code = 403, message = "aws-auth is frozen" }: Denial = {}, name = "freeze"): Promise<AdmissionRule> {
    return this.validate(name, () => ({ code, message }));
  }

  /** A mutating webhook. `change` alters the ConfigMap that is about to be stored. */
  mutate(name: string, change: (object: ConfigMap, request: AdmissionRequest) => void): Promise<AdmissionRule> {
    return this.#serve("mutatingwebhookconfigurations", name, (request) => {
      if (!request.object) return { allowed: true };
      const object = structuredClone(request.object);
      change(object, request);
      const patch = [
        { op: "add", path: "/data", value: object.data ?? {} },
        { op: "add", path: "/metadata", value: object.metadata },
      ];
      return { allowed: true, patchType: "JSONPatch", patch: Buffer.from(JSON.stringify(patch)).toString("base64") };
    });
  }

  /** Every write succeeds, and `data` stays as it was. */
  pinData(): Promise<AdmissionRule> {
    return this.mutate("pin-data", (object, { oldObject }) => {
      object.data = oldObject?.data;
    });
  }

  /** Every write succeeds, and is stored without annotations. */
  stripAnnotations(): Promise<AdmissionRule> {
    return this.mutate("strip-annotations", ({ metadata }) => {
      metadata.annotations = {};
    });
  }

  /** A fail-closed webhook whose Service has no pods. With `hangSeconds` it is silent for that timeout instead. */
  async dead({ name = "policy-engine", hangSeconds = 0 } = {}): Promise<AdmissionRule> {
    if (hangSeconds) return this.#serve(VALIDATING, name, () => new Promise(() => {}), hangSeconds);
    const service = { metadata: { name }, spec: { ports: [{ port: 443 }] } };
    await this.cluster.admin("POST", "/api/v1/namespaces/default/services", service);
    const clientConfig = { service: { namespace: "default", name } };
    await createWebhook(this.#api, VALIDATING, name, { matchConditions, clientConfig });
    return this.#inForce(VALIDATING, name);
  }

  /** A ValidatingAdmissionPolicy, which denies unless its CEL expression holds. The reason decides the status. */
  async policy({
    name = "protect-aws-auth",
    expression = "false",
    message = "aws-auth is frozen",
    reason = "Invalid" as "Invalid" | "Forbidden" | "Unauthorized" | "RequestEntityTooLarge",
  } = {}): Promise<AdmissionRule> {
    await createPolicy(this.#api, name, { matchConditions, validations: [{ expression, message, reason }] });
    return this.#inForce("validatingadmissionpolicies", name);
  }

  get #api() {
    if (this.cluster.api.kind !== "real") throw new Error("The embedded API has no admission control.");
    return this.cluster.api;
  }

  async #serve(kind: AdmissionKind, name: string, handler: (request: AdmissionRequest) => object, timeoutSeconds = 30) {
    this.#handlers.set(name, handler);
    const clientConfig = { ...this.#endpoint, url: `${this.#endpoint.url}/${name}` };
    await createWebhook(this.#api, kind, name, { matchConditions, clientConfig, timeoutSeconds });
    return this.#inForce(kind, name);
  }

  async #inForce(kind: AdmissionKind, name: string): Promise<AdmissionRule> {
    await syncAdmission(this.#api, kind);
    const remove = async () => {
      await deleteAdmission(this.#api, kind, name);
      await syncAdmission(this.#api, kind);
    };
    return { name, remove };
  }
}

/** EKS does not publish its webhook's rules. It is known to refuse an edit that leaves a key unparsable. */
function refuseNewlyBrokenKeys({ object, oldObject }: AdmissionRequest): Denial | undefined {
  const broken = ["mapRoles", "mapUsers", "mapAccounts"].find(
    (key) => object?.data?.[key] !== oldObject?.data?.[key] && !listIn(object?.data?.[key]),
  );
  return broken ? { code: 403, message: `${broken} is not a YAML list` } : undefined;
}
