import {
  AssumeRoleCommand,
  type AssumeRoleRequest,
  AssumeRoleWithWebIdentityCommand,
  type AssumeRoleWithWebIdentityRequest,
  type Credentials,
  GetCallerIdentityCommand,
  STSClient,
} from "@aws-sdk/client-sts";
import type { AwsCredentialIdentity } from "@smithy/types";
import { type Aws, callsOf } from "./calls.ts";
import { AwsError, toAwsError } from "./errors.ts";
import { hasFipsEndpoint } from "./fips.ts";
import type { ClientConfig, Scope } from "./scope.ts";

const GET_CALLER_IDENTITY = callsOf("sts", STSClient)("GetCallerIdentity", GetCallerIdentityCommand);

export async function getCallerArn(aws: Aws): Promise<string> {
  return (await aws.send(GET_CALLER_IDENTITY, {})).Arn ?? "";
}

export function assumeRole(
  config: ClientConfig,
  source: AwsCredentialIdentity,
  input: AssumeRoleRequest,
): Promise<AwsCredentialIdentity> {
  const reply = new STSClient({ ...config, credentials: source }).send(new AssumeRoleCommand(input));
  return credentialsFrom(reply, `sts:AssumeRole on ${input.RoleArn}`);
}

export function assumeRoleWithWebIdentity(
  config: ClientConfig,
  input: AssumeRoleWithWebIdentityRequest,
): Promise<AwsCredentialIdentity> {
  const reply = new STSClient({ ...config, credentials: undefined }).send(new AssumeRoleWithWebIdentityCommand(input));
  return credentialsFrom(reply, `sts:AssumeRoleWithWebIdentity on ${input.RoleArn}`);
}

async function credentialsFrom(
  reply: Promise<{ Credentials?: Credentials }>,
  action: string,
): Promise<AwsCredentialIdentity> {
  try {
    const { AccessKeyId = "", SecretAccessKey = "", SessionToken, Expiration } = (await reply).Credentials ?? {};
    return {
      accessKeyId: AccessKeyId,
      secretAccessKey: SecretAccessKey,
      sessionToken: SessionToken,
      expiration: Expiration,
    };
  } catch (thrown) {
    const error = toAwsError(thrown, action);
    // A refusal here means no credentials, not that the call which needed them lacks a permission.
    const retryable = error.failure === "transient" || error.failure === "no-such-host";
    throw retryable ? error : new AwsError("credentials", error.message, action, error.code);
  }
}

/**
 * STS's own host in a region, where the cluster replays a token. It would refuse a custom endpoint, and older
 * authenticators refuse a dual-stack one.
 */
export function stsHost({ session, region }: Scope): string {
  const { endpointProvider } = session.client("sts", region, STSClient).config;
  return endpointProvider({
    Region: region,
    UseFIPS: session.shared.useFipsEndpoint && hasFipsEndpoint("sts", region),
    UseDualStack: false,
    UseGlobalEndpoint: false,
  }).url.host;
}
