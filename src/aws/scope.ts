import type { AssumeRoleRequest, AssumeRoleWithWebIdentityRequest } from "@aws-sdk/client-sts";
import type { NodeHttpHandler } from "@smithy/node-http-handler";
import type { AwsCredentialIdentity, HttpHandlerOptions } from "@smithy/types";
import type { SharedConfig } from "./credentials/shared-config.ts";
import { toAwsError } from "./errors.ts";
import type { Service } from "./settings.ts";

export type Credentials = () => Promise<AwsCredentialIdentity>;
export type RequestHandler = Pick<NodeHttpHandler, "handle">;

export interface ClientConfig {
  readonly region: string;
  readonly endpoint: string | undefined;
  readonly ignoreConfiguredEndpointUrls: true;
  readonly useFipsEndpoint: boolean;
  readonly useDualstackEndpoint: boolean;
  readonly maxAttempts: number | undefined;
  readonly requestHandler: RequestHandler;
  readonly customUserAgent: [string, string][];
  readonly credentials: Credentials;
}

/** One identity and one HTTP client for AWS, shared by every region and service. */
export interface Session {
  readonly shared: SharedConfig;
  readonly credentials: Credentials;
  configFor(service: Service, region: string): ClientConfig;
  client<Client>(service: Service, region: string, create: new (config: ClientConfig) => Client): Client;
}

/** Where a call goes, and what cancels it. */
export interface Scope {
  readonly session: Session;
  readonly region: string;
  readonly signal: AbortSignal;
}

/** STS and the HTTP client, for finding credentials. Named as the SDK's credential providers name them. */
export interface RoleAssumers {
  roleAssumer(source: AwsCredentialIdentity, input: AssumeRoleRequest): Promise<AwsCredentialIdentity>;
  roleAssumerWithWebIdentity(input: AssumeRoleWithWebIdentityRequest): Promise<AwsCredentialIdentity>;
  readonly clientConfig: Pick<ClientConfig, "requestHandler">;
}

/** Sorts the failure of an SDK call, and ends it on abort even while the SDK sleeps or waits for credentials. */
export function call<T>(
  signal: AbortSignal,
  action: string,
  send: (options: HttpHandlerOptions) => Promise<T>,
): Promise<T> {
  return new Promise<T>((resolve, reject) => {
    const abort = (): void => reject(Object.assign(new Error(), { name: "AbortError" }));
    if (signal.aborted) return abort();
    signal.addEventListener("abort", abort, { once: true });
    send({ abortSignal: signal })
      .then(resolve, reject)
      .finally(() => signal.removeEventListener("abort", abort));
  }).catch((error) => {
    throw toAwsError(error, action);
  });
}
