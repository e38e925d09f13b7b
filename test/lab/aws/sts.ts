import type { World } from "../world.ts";
import { refusalOf } from "./authorization/authorize.ts";
import { coversAction, listOf, statementsOf } from "./authorization/policy.ts";
import { AwsError } from "./errors.ts";
import type { Principal } from "./identities.ts";
import { type Params, parseQuery, type Service } from "./service.ts";

export const sts: Service = {
  protocol: "query",
  parse: parseQuery,
  actions: {
    GetCallerIdentity: ({ session, account }) => ({ Arn: session.arn, UserId: session.userId, Account: account }),

    async AssumeRole(call) {
      const { world, session, params } = call;
      const role = world.iam.byArn(params.RoleArn);
      const trust = role?.kind === "role" ? trustIn(role, session.principal, params) : undefined;
      const refusal = await refusalOf(call, "sts:AssumeRole", params.RoleArn);
      // Within one account, a role that names the caller needs no word from the caller's own policies.
      const isExcused = trust === "by-name" && role?.account === call.account && refusal?.decision !== "denied";
      if (!role || !trust || (refusal && !isExcused)) {
        const message = `User: ${session.arn} is not authorized to perform: sts:AssumeRole on resource: ${params.RoleArn}`;
        throw new AwsError(403, "AccessDenied", message);
      }
      return startSession(role, params);
    },
  },
};

/** Goes by the trust policy if the role came through the API, whose conditions it ignores. */
function trustIn(role: Principal, caller: Principal, { ExternalId }: Params): "by-name" | "by-account" | undefined {
  const { trusts, externalId = ExternalId } = role.trust;
  if (role.partition !== caller.partition || externalId !== ExternalId) return undefined;
  const statements = statementsOf(role.trustPolicy);
  if (!trusts && statements.length === 0) return "by-account";
  const trusted = statements
    .filter((each) => each.Effect === "Allow" && coversAction(each, "sts:AssumeRole"))
    .flatMap(({ Principal }) => (Principal === "*" ? ["*"] : listOf(Principal?.AWS)));
  if (trusts?.includes(caller) || trusted.includes(caller.arn)) return "by-name";
  const account = ["*", caller.account, `arn:${caller.partition}:iam::${caller.account}:root`];
  return trusted.some((each) => account.includes(each)) ? "by-account" : undefined;
}

/** Apart from the others, because it is the one call that carries no signature. */
export function assumeRoleWithWebIdentity(world: World, params: Params): object {
  const role = world.iam.byArn(params.RoleArn);
  if (!role?.trust.webIdentityToken) {
    throw new AwsError(403, "AccessDenied", "Not authorized to perform sts:AssumeRoleWithWebIdentity");
  }
  if (role.trust.webIdentityToken !== params.WebIdentityToken?.trim()) {
    throw new AwsError(400, "InvalidIdentityToken", "The web identity token could not be validated.");
  }
  return startSession(role, params);
}

function startSession(role: Principal, { RoleSessionName = "", DurationSeconds = 3600 }: Params) {
  if (!/^[\w+=,.@-]{2,64}$/.test(RoleSessionName)) {
    throw new AwsError(400, "ValidationError", `Value '${RoleSessionName}' at 'roleSessionName' is not valid`);
  }
  if (!(DurationSeconds >= 900 && DurationSeconds <= 43_200)) {
    throw new AwsError(400, "ValidationError", `Value '${DurationSeconds}' at 'durationSeconds' is out of range`);
  }
  const session = role.keys({
    sessionName: RoleSessionName,
    expiresInMs: role.trust.sessionMs ?? DurationSeconds * 1000,
  });
  return {
    Credentials: {
      AccessKeyId: session.accessKeyId,
      SecretAccessKey: session.secretAccessKey,
      SessionToken: session.sessionToken,
      Expiration: session.expiration,
    },
    AssumedRoleUser: { Arn: session.arn, AssumedRoleId: session.userId },
  };
}
