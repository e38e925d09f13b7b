import { type AwsError, commonError, type Protocol } from "../errors.ts";
import { managedDocument } from "../iam-policies.ts";
import type { Session } from "../identities.ts";
import type { Call } from "../service.ts";
import { type Access, coversAction, type Decision, decide, type Statement, statementsOf } from "./policy.ts";
import { type ResourceType, resourceTypesOf } from "./reference.ts";
import { type Touched, touchedBy } from "./resources.ts";

export interface Refusal {
  action: string;
  resource: string;
  decision: Exclude<Decision, "allowed">;
}

/** Those of AWS's own policies that grant something here, abridged. */
const AWS_MANAGED: Record<string, string[]> = {
  AdministratorAccess: ["*"],
  ReadOnlyAccess: ["*:Describe*", "*:Get*", "*:List*"],
};

/** Why the caller's policies refuse an action, if they do. Each resource of a batch must be allowed. */
export async function refusalOf(call: Call, action: string, resource?: string): Promise<Refusal | undefined> {
  const statements = statementsFor(call).filter((statement) => coversAction(statement, action));
  const isUnconditional = ({ Effect, Resource, Condition }: Statement) =>
    Effect === "Allow" && Resource === "*" && !Condition;
  if (statements.length > 0 && statements.every(isUnconditional)) return undefined;

  const accesses = resource ? [{ action, resource, context: contextOf(call) }] : await accessesOf(call, action);
  for (const access of accesses) {
    const decision = decide(statements, access);
    if (decision !== "allowed") return { action, resource: access.resource, decision };
  }
  return undefined;
}

export function denial(protocol: Protocol, session: Session | undefined, refusal: Refusal): AwsError {
  const { action, resource, decision } = refusal;
  const preamble = protocol === "ec2" ? "You are not authorized to perform this operation. " : "";
  const cause =
    decision === "denied"
      ? "with an explicit deny in an identity-based policy"
      : `because no identity-based policy allows the ${action} action`;
  return commonError(
    protocol,
    "denied",
    `${preamble}User: ${session?.arn} is not authorized to perform: ${action} on resource: ${resource} ${cause}`,
  );
}

function statementsFor({ world, session: { principal } }: Call): Statement[] {
  const attached = [...principal.attachedPolicies].flatMap((arn): Statement[] => {
    const Action = AWS_MANAGED[arn.split(":aws:policy/")[1] ?? ""];
    return Action ? [{ Effect: "Allow", Action, Resource: "*" }] : statementsOf(managedDocument(world, arn) ?? "{}");
  });
  return [...principal.statements, ...[...principal.inlinePolicies.values()].flatMap(statementsOf), ...attached];
}

async function accessesOf(call: Call, action: string): Promise<Access[]> {
  const service = action.split(":")[0] ?? "";
  const types = (await resourceTypesOf(action)) ?? [];
  const accesses = touchedBy(call, service).flatMap((touched) => {
    const type = types.find(({ name }) => name === touched.type);
    return type
      ? [{ action, resource: touched.arn, context: contextOf(call, keysOf(call, service, type, touched)) }]
      : [];
  });
  if (accesses.length > 0) return accesses;
  return [{ action, resource: "*", context: contextOf(call, types[0] && keysOf(call, service, types[0])) }];
}

type Keys = [key: string, value: string | undefined][];

/** Only the keys that AWS supplies for this action on this type: `ec2:Vpc` is not among an instance's. */
function keysOf({ region }: Call, service: string, type: ResourceType, touched?: Touched): Keys {
  const keys: Keys = [
    ["ec2:Region", region],
    ...Object.entries(touched?.keys ?? {}),
    ...tagKeys("aws:ResourceTag", touched?.tags),
    ...tagKeys(`${service}:ResourceTag`, touched?.tags),
  ];
  return keys.filter(([key]) => type.supplies(key));
}

function contextOf({ session: { principal }, region }: Call, keys: Keys = []): Access["context"] {
  const all: Keys = [
    ["aws:PrincipalAccount", principal.account],
    ["aws:PrincipalArn", principal.arn],
    ["aws:RequestedRegion", region],
    ...tagKeys("aws:PrincipalTag", principal.tags),
    ...keys,
  ];
  return new Map(all.flatMap(([key, value]) => (value === undefined ? [] : [[key.toLowerCase(), [value]]])));
}

function tagKeys(prefix: string, tags: Record<string, string> = {}): Keys {
  return Object.entries(tags).map(([key, value]) => [`${prefix}/${key}`, value]);
}
