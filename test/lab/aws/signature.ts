import { createHash, createHmac } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import type { World } from "../world.ts";
import type { Session } from "./identities.ts";
import { partitionOf } from "./partitions.ts";

const VALID_FOR_MS = 15 * 60_000;

export interface SignedRequest {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export interface Signature {
  accessKeyId: string;
  region: string;
  service: string;
  scope: string[];
  date: string;
  signedHeaders: string[];
  sessionToken?: string;
  value: string;
}

/** The Signature Version 4 fields of a request, from its headers or, when presigned, its query. */
export function signatureOf({ url, headers }: SignedRequest): Signature | undefined {
  const field = (name: string) =>
    headers.authorization?.match(new RegExp(`${name}=([^, ]+)`))?.[1] ??
    headers[`x-amz-${name.toLowerCase()}`]?.toString() ??
    url.searchParams.get(`X-Amz-${name}`) ??
    undefined;
  const [accessKeyId, ...scope] = field("Credential")?.split("/") ?? [];
  const [, region, service] = scope;
  if (!accessKeyId || !region || !service) return undefined;
  return {
    accessKeyId,
    region,
    service,
    scope,
    date: field("Date") ?? "",
    signedHeaders: field("SignedHeaders")?.split(";") ?? [],
    sessionToken: field("Security-Token"),
    value: field("Signature") ?? "",
  };
}

export type Verdict = { session: Session } | { fault: "unknown-key" | "expired" | "bad-signature"; message: string };

/** Written apart from the SDK's signer, so that it checks the provider against the specification. */
export function verify(world: World, request: SignedRequest, signature: Signature): Verdict {
  const session = world.iam.session(signature.accessKeyId);
  if (
    !session ||
    session.sessionToken !== signature.sessionToken ||
    session.principal.partition !== partitionOf(signature.region).name
  ) {
    return { fault: "unknown-key", message: "The security token included in the request is invalid." };
  }
  if (session.expiration && session.expiration.getTime() <= world.now()) {
    return { fault: "expired", message: "The security token included in the request is expired" };
  }
  const signedAt = Date.parse(signature.date.replace(/^(....)(..)(..)T(..)(..)/, "$1-$2-$3T$4:$5:"));
  if (!(Math.abs(world.now() - signedAt) <= VALID_FOR_MS)) {
    return { fault: "bad-signature", message: `Signature expired: ${signature.date} is over 15 minutes from now` };
  }
  if (sign(request, signature, session.secretAccessKey) !== signature.value) {
    return {
      fault: "bad-signature",
      message: "The request signature we calculated does not match the signature you provided.",
    };
  }
  return { session };
}

export function sign({ method, url, headers, body }: SignedRequest, signature: Signature, secret: string): string {
  const query = [...url.searchParams]
    .filter(([name]) => name !== "X-Amz-Signature")
    .map(([name, value]) => `${encode(name)}\0${encode(value)}`)
    .sort();
  const canonical = [
    method,
    url.pathname.split("/").map(encode).join("/"),
    query.join("&").replaceAll("\0", "="),
    ...signature.signedHeaders.map((name) => `${name}:${String(headers[name]).trim().replace(/\s+/g, " ")}`),
    "",
    signature.signedHeaders.join(";"),
    sha256(body),
  ].join("\n");
  const text = ["AWS4-HMAC-SHA256", signature.date, signature.scope.join("/"), sha256(canonical)].join("\n");
  return hmac(signingKey(secret, signature.scope), text).toString("hex");
}

const signingKeys = new Map<string, Buffer>();

function signingKey(secret: string, scope: string[]): Buffer {
  const id = [secret, ...scope].join("/");
  const key = signingKeys.get(id) ?? scope.reduce<Buffer>(hmac, Buffer.from(`AWS4${secret}`));
  signingKeys.set(id, key);
  return key;
}

function hmac(key: Buffer, text: string): Buffer {
  return createHmac("sha256", key).update(text).digest();
}

function encode(text: string): string {
  return encodeURIComponent(text).replace(/[!'()*]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`);
}

function sha256(content: string | Buffer): string {
  return createHash("sha256").update(content).digest("hex");
}
