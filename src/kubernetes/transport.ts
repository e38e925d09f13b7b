import { setMaxListeners } from "node:events";
import type { Agent, IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import { isIP, type Socket } from "node:net";
import { name, version } from "../../package.json";
import type { Route } from "../network/route.ts";
import { ConnectionError, type ConnectionStage } from "./errors.ts";
import type { Endpoint, HttpRequest, HttpResponse, Transport } from "./types.ts";

const MAX_RESPONSE_BYTES = 64 * 1024 * 1024;
const REJECTED = /CERT|SELF_SIGNED|UNABLE_TO_(VERIFY|GET)|INVALID_(CA|PURPOSE)|^EPROXYREFUSED$/;
const TIMEOUT_MESSAGES: Record<ConnectionStage, string> = {
  proxy: "i/o timeout: the proxy opened no tunnel",
  dns: "i/o timeout: the name did not resolve",
  tcp: "i/o timeout: the connection was never accepted",
  tls: "i/o timeout: connected, but no TLS handshake followed",
  reply: "i/o timeout: the request was sent, but no answer came",
};

/** Every request to one cluster goes this way, so a probe takes the same tunnel or proxy as a write. */
export function createTransport(endpoint: Endpoint, route: Route): Transport {
  const base = new URL(endpoint.url);
  let pool: Promise<Agent> | undefined;

  async function send(request: HttpRequest, signal: AbortSignal, isRepeat: boolean): Promise<HttpResponse> {
    if (request.newConnection || isRepeat)
      return exchange(base, await route.agent(signal), route.proxy, request, signal);
    pool ??= route.agent();
    const agent = await pool;
    try {
      return await exchange(base, agent, route.proxy, request, signal);
    } catch (error) {
      // The idle connections probably lead to the same dead server.
      if (!signal.aborted) for (const socket of Object.values(agent.freeSockets).flat()) socket?.destroy();
      throw error;
    }
  }

  return async (request) => {
    const done = new AbortController();
    const cancel = (): void => done.abort();
    request.signal.addEventListener("abort", cancel);
    if (request.signal.aborted) cancel();
    let repeating: NodeJS.Timeout | undefined;
    try {
      // The first outcome wins, so a connection that hangs does not hide a server that has since come up.
      return await new Promise<HttpResponse>((resolve, reject) => {
        send(request, done.signal, false).then(resolve, reject);
        if (!request.repeatAfterMs) return;
        setMaxListeners(0, done.signal);
        repeating = setInterval(() => send(request, done.signal, true).then(resolve, reject), request.repeatAfterMs);
      });
    } finally {
      clearInterval(repeating);
      request.signal.removeEventListener("abort", cancel);
      cancel();
    }
  };
}

function exchange(
  base: URL,
  agent: Agent,
  proxy: string | undefined,
  request: HttpRequest,
  signal: AbortSignal,
): Promise<HttpResponse> {
  return new Promise((resolve, reject) => {
    const host = base.hostname.replace(/^\[|\]$/g, "");
    let stage: ConnectionStage = proxy ? "proxy" : isIP(host) ? "tcp" : "dns";
    const reach = (next: ConnectionStage): void => {
      stage = next;
      request.onStage?.(next);
    };
    const body = request.body && JSON.stringify(request.body);
    const outgoing = httpsRequest({
      agent,
      host,
      port: base.port || 443,
      method: request.method,
      path: base.pathname.replace(/\/$/, "") + request.path,
      headers: {
        "user-agent": `${name}/${version}`,
        accept: request.accept ?? "application/json, */*",
        ...(request.token && { authorization: `Bearer ${request.token}` }),
        ...(body && { "content-type": "application/json", "content-length": Buffer.byteLength(body) }),
      },
    });

    const giveUp = (): void => fail(TIMEOUT_MESSAGES[stage]);
    const timer = setTimeout(giveUp, request.timeoutMs);
    function settle(): void {
      clearTimeout(timer);
      signal.removeEventListener("abort", giveUp);
    }
    function fail(cause: string, rejected = false): void {
      settle();
      reject(new ConnectionError(stage, stage === "proxy" ? `${cause} (${proxy})` : cause, rejected));
      outgoing.destroy();
    }
    function onError(error: NodeJS.ErrnoException): void {
      // An endpoint has several addresses. When all fail, Node.js gives a list, and no message of its own.
      const { code, message, syscall }: NodeJS.ErrnoException =
        error instanceof AggregateError ? error.errors[0] : error;
      if (stage === "dns" && syscall === "connect") reach("tcp");
      const cause = code && !code.startsWith("EPROXY") && !message.includes(code) ? `${message} (${code})` : message;
      fail(cause, REJECTED.test(code ?? ""));
    }
    outgoing.on("error", onError);
    if (signal.aborted) return giveUp();
    signal.addEventListener("abort", giveUp);

    outgoing.on("socket", (socket: Socket & { authorized?: boolean }) => {
      if (socket.authorized) return reach("reply");
      if (proxy) reach("tls");
      socket.once("lookup", (error) => error || reach("tcp"));
      socket.once("connect", () => reach("tls"));
      socket.once("secureConnect", () => reach("reply"));
    });
    outgoing.on("response", (response: IncomingMessage) => {
      const chunks: Buffer[] = [];
      let size = 0;
      response.on("data", (chunk: Buffer) => {
        size += chunk.length;
        if (size > MAX_RESPONSE_BYTES) fail("the answer is too large to be a Kubernetes API's", true);
        else chunks.push(chunk);
      });
      response.on("error", onError);
      response.on("end", () => {
        settle();
        const retryAfterMs = Number(response.headers["retry-after"]) * 1000 || undefined;
        resolve({ status: response.statusCode ?? 0, body: Buffer.concat(chunks).toString(), retryAfterMs });
      });
    });
    outgoing.end(body);
  });
}
