import type { Agent, ClientRequest } from "node:http";
import type { Socket } from "node:net";
import type { ConnectionOptions } from "node:tls";
import { HttpProxyAgent } from "http-proxy-agent";
import { HttpsProxyAgent } from "https-proxy-agent";
import { SocksProxyAgent } from "socks-proxy-agent";

interface ProxyOptions {
  readonly keepAlive: boolean;
  readonly signal?: AbortSignal;
}

interface Connector {
  connect(request: ClientRequest, options: object): Promise<Socket>;
}

const SOCKS_REFUSAL = /authentication|NotAllowed/i;

/** `tls` is for the target; without it the target speaks plain HTTP. */
export function createProxyAgent(proxy: URL, options: ProxyOptions, tls: ConnectionOptions | undefined): Agent {
  const toProxy = { ...options, rejectUnauthorized: true };
  const isSocks = proxy.protocol.startsWith("socks");
  if (!tls && !isSocks) return new HttpProxyAgent(proxy, toProxy);
  // As in Go, a SOCKS proxy resolves the name: a private endpoint's may mean nothing on this side.
  const agent = isSocks
    ? new SocksProxyAgent(proxy.href.replace(/^socks5:/, "socks5h:"), options)
    : new HttpsProxyAgent(proxy, toProxy);

  // These agents apply their own options to the proxy, and take the target's from each request.
  const connector: Connector = agent;
  const connect = connector.connect.bind(agent);
  connector.connect = async (request, target) => {
    let status = 200;
    request.once("proxyConnect", ({ statusCode }: { statusCode: number }) => {
      status = statusCode;
    });
    const socket = await connect(request, { ...target, ...tls }).catch((error: Error) => {
      // A SOCKS error has no code, and carries the proxy's password among its fields.
      throw isSocks ? proxyError(error.message, SOCKS_REFUSAL.test(error.message)) : error;
    });
    if (status === 200) return socket;
    // The agent would pass the proxy's answer off as the target's.
    socket.destroy();
    throw proxyError(`the proxy answered CONNECT with ${status}`, status < 500 && status !== 408 && status !== 429);
  };
  return agent;
}

/** A refusal will be repeated; any other failure may be transient. */
function proxyError(message: string, isRefusal: boolean): Error {
  return Object.assign(new Error(message), { code: isRefusal ? "EPROXYREFUSED" : "EPROXYDOWN" });
}
