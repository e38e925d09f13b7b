import { randomUUID } from "node:crypto";
import { createServer as createHttpServer, type IncomingMessage, type ServerResponse } from "node:http";
import { createServer as createHttpsServer } from "node:https";
import type { Clusters } from "../cluster/clusters.ts";
import { createAuthority } from "../net/certificates.ts";
import { bodyOf, type HttpResponse, textResponse } from "../net/http.ts";
import { LOOPBACK, serve } from "../net/listen.ts";
import { type Rule, type RuleOptions, Rules } from "../rules.ts";
import type { World } from "../world.ts";
import { denial, refusalOf } from "./authorization/authorize.ts";
import { CLUSTER_SERVICES } from "./cluster-services.ts";
import { ec2 } from "./ec2.ts";
import { elb } from "./elb.ts";
import { AwsError, commonError } from "./errors.ts";
import type { Session } from "./identities.ts";
import { Buckets, chargesOf, isRead, type Rate } from "./rate-limits.ts";
import { errorReply, successReply } from "./replies.ts";
import { type Call, type Params, pageOf, parseQuery, type Service } from "./service.ts";
import { type SignedRequest, signatureOf, verify } from "./signature.ts";
import { assumeRoleWithWebIdentity, sts } from "./sts.ts";

const SERVICES: Record<string, Service> = { ...CLUSTER_SERVICES, ec2, elasticloadbalancing: elb };
/** A name that only the lab's proxy and hosts file know. */
export const AWS_HOSTNAME = "aws.lab.invalid";

/** What a client gets when its call never reaches AWS. */
const NOT_AWS = {
  reset: "reset",
  hang: "hang",
  "proxy-page": textResponse(200, "<html><body><h1>Sign in to use this network</h1></body></html>", "text/html"),
  "empty-reply": textResponse(200, ""),
} as const;

export interface AwsCall {
  action: string;
  region: string;
  params: Params;
  userAgent: string;
}

/** An action as IAM spells it, where a trailing `*` matches the rest, or a predicate. */
export type AwsMatch = string | ((call: AwsCall) => boolean);
export type AwsFault = "throttle" | "server-error" | "unavailable" | "denied" | keyof typeof NOT_AWS | AwsError;
type Hook = (call: AwsCall) => unknown;

/** Every service on one URL, told apart by the service that a request is signed for. */
export class AwsServer {
  url = "";
  port = 0;
  /** PEM, when it serves HTTPS. */
  certificateAuthority: string | undefined;
  /** The most items in one page of any list. Small, so that a client that does not page is caught. */
  pageSize = 2;
  /** How long each reply takes. */
  latencyMs = 0;
  /** Throttle EC2 and ELB at the rates that AWS publishes. */
  rateLimits = true;
  readonly #buckets = new Buckets();
  readonly #faults = new Rules<AwsCall, AwsFault>();
  readonly #before = new Rules<AwsCall, Hook>();
  readonly #after = new Rules<AwsCall, Hook>();

  constructor(
    private readonly world: World,
    private readonly clusters: Clusters,
  ) {}

  async start(https: boolean): Promise<void> {
    const authority = https ? await createAuthority("lab-aws") : undefined;
    const server = authority
      ? createHttpsServer(await authority.issue([LOOPBACK, "localhost", AWS_HOSTNAME]))
      : createHttpServer();
    server.on("request", (request, response) => this.world.lifetime.guard(() => this.#serve(request, response)));
    this.port = await serve(this.world, server);
    this.url = `${https ? "https" : "http"}://${LOOPBACK}:${this.port}`;
    this.certificateAuthority = authority?.certificate;
  }

  fail(match: AwsMatch, fault: AwsFault, options?: RuleOptions): Rule {
    return this.#faults.add(predicate(match), fault, options);
  }

  /** A limit besides AWS's own, which the matching calls share. */
  limitRate(match: AwsMatch, rate: Rate): Rule {
    const matches = predicate(match);
    const buckets = new Buckets();
    const isOverLimit = (call: AwsCall) => matches(call) && !buckets.take([{ bucket: "", tokens: 1, ...rate }]);
    return this.fail(isOverLimit, "throttle", { times: Infinity });
  }

  before(match: AwsMatch, hook: Hook, options?: RuleOptions): Rule {
    return this.#before.add(predicate(match), hook, options);
  }

  /** The hook runs once the answer is decided, and before the client has it. */
  after(match: AwsMatch, hook: Hook, options?: RuleOptions): Rule {
    return this.#after.add(predicate(match), hook, options);
  }

  async #serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await bodyOf(incoming).catch(() => undefined);
    if (!body) return;
    const { method = "", headers } = incoming;
    const reply = await this.#answer({ method, headers, body, url: new URL(incoming.url ?? "/", this.url) });
    if (this.latencyMs > 0) await this.world.lifetime.sleep(this.latencyMs);
    if (reply === "reset") response.destroy();
    else if (reply !== "hang") {
      const date = new Date(this.world.now()).toUTCString();
      response.writeHead(reply.status, { ...reply.headers, date }).end(reply.body);
    }
  }

  async #answer(request: SignedRequest): Promise<HttpResponse | "reset" | "hang"> {
    const { world } = this;
    const signature = signatureOf(request);
    const name = signature?.service ?? "sts";
    const service = SERVICES[name] ?? unknownService(request);
    const { action, params } = service.parse(request);
    const userAgent = request.headers["user-agent"] ?? "";
    const call = { action: `${name}:${action}`, region: signature?.region ?? "", params, userAgent };
    const verdict = signature && verify(world, request, signature);
    const session = verdict && "session" in verdict ? verdict.session : undefined;
    const record = (error?: string) =>
      world.record.add({ type: "aws", ...call, caller: session?.principal.arn, error });

    for (const hook of this.#before.claim(call)) await world.lifetime.guard(() => hook(call));
    const fault = this.#faults.claim(call).next().value ?? (this.#isOverLimit(call, session) ? "throttle" : undefined);
    if (isNotAws(fault)) {
      record(fault);
      return NOT_AWS[fault];
    }

    let reply: HttpResponse;
    try {
      if (fault instanceof AwsError) throw fault;
      if (fault === "denied")
        throw denial(service.protocol, session, { ...call, resource: "*", decision: "not-allowed" });
      if (fault)
        throw commonError(service.protocol, fault, fault === "throttle" ? "Rate exceeded" : "Please try again");
      if (verdict && "fault" in verdict) throw commonError(service.protocol, verdict.fault, verdict.message);
      reply = successReply(service.protocol, action, await this.#perform(service, action, call, session));
      record();
    } catch (thrown) {
      if (!(thrown instanceof AwsError)) world.lifetime.report(thrown);
      const error = thrown instanceof AwsError ? thrown : new AwsError(400, "LabFailure", String(thrown));
      reply = errorReply(service.protocol, error);
      record(error.code);
    }
    for (const hook of this.#after.claim(call)) await world.lifetime.guard(() => hook(call));
    return { ...reply, headers: { ...reply.headers, "x-amzn-requestid": randomUUID() } };
  }

  #isOverLimit({ action, region, params, userAgent }: AwsCall, session: Session | undefined): boolean {
    // Tests take the pauses out of hashicorp/aws's polling, so its reads come faster than they ever would on AWS.
    if (!this.rateLimits || (isRead(action) && userAgent.includes("terraform-provider-aws/"))) return false;
    return !this.#buckets.take(chargesOf(action, params, this.pageSize), `${session?.principal.account} ${region}`);
  }

  async #perform(service: Service, action: string, call: AwsCall, session: Session | undefined): Promise<object> {
    const { world, clusters } = this;
    if (call.action === "sts:AssumeRoleWithWebIdentity") return assumeRoleWithWebIdentity(world, call.params);
    if (!session) throw new AwsError(403, "MissingAuthenticationToken", "Request is missing Authentication Token");
    const perform = service.actions[action];
    if (!perform) throw new AwsError(400, "InvalidAction", `The lab does not implement ${call.action}`);
    const served: Call = {
      ...call,
      world,
      clusters,
      session,
      account: session.principal.account,
      page: (items, keyOf, token, limit) =>
        pageOf(items, keyOf, token, Math.min(Number(limit ?? Infinity), this.pageSize)),
    };
    // GetCallerIdentity needs no permission, and AssumeRole's depends on the role.
    const refusal = service === sts ? undefined : await refusalOf(served, call.action);
    if (refusal) throw denial(service.protocol, session, refusal);
    return perform(served);
  }
}

/** Has no actions, and answers in the protocol of the request, so that the client can show the refusal. */
function unknownService({ headers, method, url, body }: SignedRequest): Service {
  const isQuery = url.searchParams.has("Action") || /(^|&)Action=/.test(body.toString());
  if (isQuery) return { protocol: "query", parse: parseQuery, actions: {} };
  const action =
    String(headers["x-amz-target"] ?? "")
      .split(".")
      .at(-1) || `${method} ${url.pathname}`;
  return { protocol: "json", parse: () => ({ action, params: {} }), actions: {} };
}

function predicate(match: AwsMatch): (call: AwsCall) => boolean {
  if (typeof match !== "string") return match;
  return ({ action }) => (match.endsWith("*") ? action.startsWith(match.slice(0, -1)) : action === match);
}

function isNotAws(fault: AwsFault | undefined): fault is keyof typeof NOT_AWS {
  return typeof fault === "string" && fault in NOT_AWS;
}
