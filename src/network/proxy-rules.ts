import { BlockList, isIP } from "node:net";
import type { Environment } from "../support/environment.ts";

export interface ProxySettings {
  readonly httpProxy?: string;
  readonly httpsProxy?: string;
  readonly noProxy?: string;
}

const SCHEMES = ["http:", "https:", "socks5:", "socks5h:"];

/** A proxy's URL; a bare `host:port` means HTTP. */
export function parseProxyUrl(text: string): URL | undefined {
  try {
    const url = new URL(text.includes("://") ? text : `http://${text}`);
    decodeURIComponent(url.username + url.password);
    return SCHEMES.includes(url.protocol) ? url : undefined;
  } catch {
    return undefined;
  }
}

/** The proxy for a URL by hashicorp/aws's rules, which are Go's: loopback is always reached directly. */
export function chooseProxy(target: URL, settings: ProxySettings, env: Environment): string | undefined {
  const proxy =
    target.protocol === "https:"
      ? (settings.httpsProxy ?? (env.HTTPS_PROXY || env.https_proxy || settings.httpProxy))
      : (settings.httpProxy ?? (env.HTTP_PROXY || env.http_proxy));
  if (!proxy) return undefined;
  const exempt = `localhost,127.0.0.0/8,::1,${settings.noProxy || env.NO_PROXY || env.no_proxy || ""}`;
  const host = target.hostname.replace(/^\[|\]$/g, "");
  const port = target.port || (target.protocol === "https:" ? "443" : "80");
  return exempt.split(",").some((rule) => covers(rule.trim().toLowerCase(), host, port)) ? undefined : proxy;
}

/** The proxy on the way to a cluster: its own, or else the one that AWS requests to that address would take. */
export function proxyFor(
  { url, proxyUrl }: { readonly url: string; readonly proxyUrl?: string },
  { settings, environment }: { readonly settings: ProxySettings; readonly environment: Environment },
): string | undefined {
  return proxyUrl ?? chooseProxy(new URL(url), settings, environment);
}

function covers(rule: string, host: string, port: string): boolean {
  if (rule === "*") return true;
  const [, bracketed, plain, rulePort] = /^(?:\[(.+)\]|([^:]+)):(\d+)$/.exec(rule) ?? [];
  if (rulePort && rulePort !== port) return false;
  const name = bracketed ?? plain ?? rule;
  const [address = "", bits] = name.split("/");
  if (isIP(address)) return inSubnet(host, address, bits);
  if (name === "" || isIP(host)) return false;
  const domain = name.replace(/^\*\./, ".");
  return domain.startsWith(".") ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}

function inSubnet(host: string, address: string, bits: string | undefined): boolean {
  const [family, width] = isIP(address) === 4 ? (["ipv4", 32] as const) : (["ipv6", 128] as const);
  const prefix = bits === undefined ? width : Number.parseInt(bits, 10);
  if (isIP(host) !== isIP(address) || !(prefix >= 0 && prefix <= width)) return false;
  const subnet = new BlockList();
  subnet.addSubnet(address, prefix, family);
  return subnet.check(host, family);
}
