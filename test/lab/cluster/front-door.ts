import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import { createServer as createHttpsServer } from "node:https";
import { createServer, type Socket } from "node:net";
import { type ApiRequest, bearerToken, failure, HEALTH_PATHS } from "../kubernetes/api.ts";
import type { KeyPair } from "../net/certificates.ts";
import { bodyOf, type HttpResponse, textResponse } from "../net/http.ts";
import { LOOPBACK, serve } from "../net/listen.ts";
import { type Rule, type RuleOptions, Rules } from "../rules.ts";
import type { World } from "../world.ts";
import type { DoorRequest, RequestMatch } from "./requests.ts";

export type DoorState =
  "open" | "refuse" | "reset" | "silent" | "silent-after-tls" | "boot-no-namespace" | "boot-forbidden" | "boot-unready";

/** An HTTP status, or what happens in place of a reply. With "lose-reply" the request does take effect. */
export type DoorFault =
  number | { status: number; retryAfter?: number; message?: string } | "reset" | "hang" | "lose-reply";

type Hook = (request: DoorRequest) => unknown;

/** What stands behind the door. */
export interface Backend {
  readonly name: string;
  callerOf(token: string): string | undefined;
  usernameOf(token: string): string | undefined;
  send(request: ApiRequest, by: string): Promise<HttpResponse>;
}

const HOP_HEADERS = ["host", "connection", "keep-alive", "transfer-encoding", "content-length", "accept-encoding"];

/** A cluster's endpoint: it ends TLS, and misbehaves on request in the ways that a real one does. */
export class FrontDoor {
  port = 0;
  #state: DoorState = "open";
  #opened = 0;
  #script = 0;
  #removed = false;
  readonly #connections = new Map<number | undefined, { id: number; socket: Socket }>();
  readonly #faults = new Rules<DoorRequest, DoorFault>();
  readonly #before = new Rules<DoorRequest, Hook>();
  readonly #after = new Rules<DoorRequest, Hook>();
  readonly #tcp = createServer({ pauseOnConnect: true, noDelay: true }, (socket) => this.#accept(socket));
  readonly #https = createHttpsServer({ keepAliveTimeout: 0 }, (request, response) =>
    this.world.lifetime.guard(() => this.#serve(request, response)),
  );

  constructor(
    private readonly world: World,
    private readonly backend: Backend,
  ) {}

  async start(): Promise<void> {
    this.port = await serve(this.world, this.#tcp);
  }

  get state(): DoorState {
    return this.#state;
  }

  get openConnections(): number {
    return this.#connections.size;
  }

  /** Also ends a script that is playing. */
  set(state: DoorState): Promise<void> {
    this.#script++;
    return this.#enter(state);
  }

  /** Goes through the states, each for so many milliseconds, then opens. There is no need to await it. */
  play(...steps: [state: DoorState, ms: number][]): Promise<void> {
    const script = ++this.#script;
    return this.world.lifetime.guard(async () => {
      for (const [state, ms] of [...steps, ["open", 0] as const]) {
        if (script !== this.#script) return;
        await this.#enter(state);
        await this.world.lifetime.sleep(ms);
      }
    });
  }

  fail(match: RequestMatch, fault: DoorFault, options?: RuleOptions): Rule {
    return this.#faults.add(match, fault, options);
  }

  /** The request waits for the hook. */
  before(match: RequestMatch, hook: Hook, options?: RuleOptions): Rule {
    return this.#before.add(match, hook, options);
  }

  /** The hook runs once the request has taken effect, and before the client has the reply. */
  after(match: RequestMatch, hook: Hook, options?: RuleOptions): Rule {
    return this.#after.add(match, hook, options);
  }

  /** Serves new connections with this certificate. */
  present(keyPair: KeyPair): void {
    this.#https.setSecureContext(keyPair);
  }

  dropConnections(): void {
    for (const { socket } of this.#connections.values()) socket.destroy();
  }

  async remove(): Promise<void> {
    await this.set("refuse");
    this.#removed = true;
  }

  async #enter(state: DoorState): Promise<void> {
    if (this.#removed || this.world.lifetime.ended) return;
    this.#state = state;
    if (state === "refuse" || state === "reset") this.dropConnections();
    if (state === "refuse") this.#tcp.close();
    else if (!this.#tcp.listening) await once(this.#tcp.listen(this.port, LOOPBACK), "listening");
  }

  #accept(socket: Socket): void {
    const id = ++this.#opened;
    const { remotePort } = socket;
    this.world.record.add({ type: "connection", cluster: this.backend.name, connection: id, door: this.#state });
    this.#connections.set(remotePort, { id, socket });
    socket.on("close", () => this.#connections.get(remotePort)?.id === id && this.#connections.delete(remotePort));
    if (this.#state === "reset") socket.resetAndDestroy();
    else if (this.#state === "silent") socket.resume();
    else this.#https.emit("connection", socket);
  }

  async #serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const connection = this.#connections.get(incoming.socket.remotePort)?.id ?? 0;
    const body = await bodyOf(incoming).catch(() => undefined);
    if (!body) return;
    const { method = "", url = "/" } = incoming;
    const { pathname: path, searchParams } = new URL(url, "https://door.invalid");
    const token = bearerToken(incoming);
    const caller = token && this.backend.callerOf(token);
    const seen = { method, path, query: Object.fromEntries(searchParams), connection, token, caller };
    const request = { ...seen, body };
    const record = (status: number | "reset" | "hang", replyLost?: true) => {
      const username = token && status !== 401 ? this.backend.usernameOf(token) : undefined;
      this.world.record.add({ type: "kubernetes", cluster: this.backend.name, ...seen, username, status, replyLost });
    };

    if (this.#state.startsWith("silent")) return record("hang");
    for (const hook of this.#before.claim(request)) await this.world.lifetime.guard(() => hook(request));
    const fault = this.#faults.claim(request).next().value;
    if (fault === "hang") return record(fault);
    if (fault === "reset") {
      record(fault);
      return void response.destroy();
    }

    const onward = { method, url, body, headers: endToEnd(incoming.headers) };
    const reply =
      fault !== undefined && fault !== "lose-reply"
        ? injected(fault)
        : (whileBooting(this.#state, request) ?? (await this.backend.send(onward, caller ?? "test")));
    record(reply.status, fault === "lose-reply" || undefined);
    for (const hook of this.#after.claim(request)) await this.world.lifetime.guard(() => hook(request));
    if (fault === "lose-reply") response.destroy();
    else response.writeHead(reply.status, endToEnd(reply.headers)).end(reply.body);
  }
}

function endToEnd(headers: ApiRequest["headers"]): ApiRequest["headers"] {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_HEADERS.includes(name)));
}

function injected(fault: Exclude<DoorFault, string>): HttpResponse {
  const { status, retryAfter, message } = typeof fault === "number" ? { status: fault } : fault;
  const reply = failure(status, message ?? `the lab answered ${status} on purpose`);
  if (retryAfter !== undefined) reply.headers["retry-after"] = String(retryAfter);
  return reply;
}

/** What kube-apiserver says between opening its port and having its namespaces and RBAC roles. */
function whileBooting(state: DoorState, { method, path, token }: DoorRequest): HttpResponse | undefined {
  if (!state.startsWith("boot")) return undefined;
  const isHealthCheck = HEALTH_PATHS.includes(path);
  if (state === "boot-forbidden" || (isHealthCheck && !token)) {
    const user = token ? "lab-caller" : "system:anonymous";
    return failure(403, `forbidden: User "${user}" cannot ${method.toLowerCase()} path "${path}"`);
  }
  if (isHealthCheck) {
    return textResponse(
      500,
      "[+]ping ok\n[-]poststarthook/rbac/bootstrap-roles failed: reason withheld\nreadyz check failed\n",
    );
  }
  if (state === "boot-no-namespace" && path.includes("/namespaces/kube-system/")) {
    return failure(404, method === "POST" ? 'namespaces "kube-system" not found' : 'configmaps "aws-auth" not found');
  }
  return undefined;
}
