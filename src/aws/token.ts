import { Sha256 } from "@smithy/core/checksum";
import { buildQueryString } from "@smithy/core/protocols";
import { SignatureV4 } from "@smithy/signature-v4";
import type { ClusterToken } from "./calls.ts";
import { call, type Scope } from "./scope.ts";
import { stsHost } from "./sts.ts";

// The cluster takes a token for 15 minutes, whatever X-Amz-Expires says.
const LIFETIME_MS = 14 * 60_000;

/** A bearer token for one cluster: a presigned GetCallerIdentity request, made without any network call. */
export async function signClusterToken(scope: Scope, clusterName: string): Promise<ClusterToken> {
  const credentials = await call(scope.signal, "Finding credentials", scope.session.credentials);
  const host = stsHost(scope);
  const signingDate = new Date();
  const signer = new SignatureV4({ credentials, region: scope.region, service: "sts", sha256: Sha256 });
  const { query } = await signer.presign(
    {
      method: "GET",
      protocol: "https:",
      hostname: host,
      path: "/",
      query: { Action: "GetCallerIdentity", Version: "2011-06-15" },
      headers: { host, "x-k8s-aws-id": clusterName },
    },
    { expiresIn: 60, signingDate },
  );
  const url = `https://${host}/?${buildQueryString(query ?? {})}`;
  return {
    token: `k8s-aws-v1.${Buffer.from(url).toString("base64url")}`,
    expiresAt: Math.min(signingDate.getTime() + LIFETIME_MS, credentials.expiration?.getTime() ?? Infinity),
  };
}
