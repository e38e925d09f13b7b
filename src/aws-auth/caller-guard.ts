import { accountOf, canonicalArn } from "../aws/arn.ts";
import type { Grant } from "./declared.ts";
import {
  ADMINISTRATORS,
  grantsSame,
  hasGroupsOf,
  keyOf,
  type Mapping,
  type MappingKey,
  RESERVED_PREFIX,
} from "./mapping.ts";
import { EC2_TEMPLATE } from "./presets.ts";

export interface Caller {
  /** As STS reports it, with the session's name. */
  readonly arn: string;
  /** The caller's present Kubernetes identity, if the API said. */
  readonly username?: string;
  readonly groups?: readonly string[];
}

export type LookUp = (key: MappingKey) => Mapping | undefined;

/** `key` is the entry that makes the difference. */
export type CallerVerdict =
  | { readonly access: "kept" }
  | { readonly access: "lost"; readonly key: MappingKey; readonly reason: string }
  | { readonly access: "up-to-rbac"; readonly key: MappingKey; readonly becomes: Grant };

const CREATOR = "kubernetes-admin";

/** Whether the caller could still edit aws-auth after a change, as far as the mappings alone can tell. */
export function judgeCaller(caller: Caller, before: LookUp, after: LookUp): CallerVerdict {
  const canonical = canonicalArn(caller.arn);
  const own = keyOf({ arn: canonical });
  const account = accountOf(caller.arn);
  const [was, willBe] = [before(own) ?? before(account), after(own) ?? after(account)];
  const key = before(own) || after(own) ? own : account;

  if (!willBe) {
    // The creator's rights show in no entry. Any other username proves nothing, as it may come from the token cache.
    const wasNotUsed = !was || (was.kind === "account" && caller.username === CREATOR);
    return wasNotUsed ? { access: "kept" } : { access: "lost", key, reason: "it would no longer be mapped" };
  }
  if (was && (was.kind === "account") === (willBe.kind === "account") && grantsSame(was, willBe))
    return { access: "kept" };
  if (willBe.kind === "account") return { access: "up-to-rbac", key, becomes: { username: canonical, groups: [] } };

  const session = sessionNameOf(caller);
  const texts = [willBe.username, ...willBe.groups];
  if (texts.some((text) => text.includes(EC2_TEMPLATE)) && !/^i-\w{8,17}$/.test(session)) {
    return { access: "lost", key, reason: "{{EC2PrivateDNSName}} lets in only EC2 instances" };
  }
  const keepsUsername = was?.kind !== "account" && was?.username === willBe.username;
  const becomes = render(willBe, caller);
  if (!keepsUsername && RESERVED_PREFIX.test(becomes.username)) {
    return { access: "lost", key, reason: `EKS may refuse the reserved username ${JSON.stringify(willBe.username)}` };
  }
  if (willBe.groups.includes(ADMINISTRATORS) || (was && keepsUsername && hasGroupsOf(willBe, was)))
    return { access: "kept" };
  return { access: "up-to-rbac", key, becomes };
}

/** Whether the caller has the username and groups that this mapping gives. True if Kubernetes did not say who it is. */
export function mayAuthenticateAs(mapping: Mapping, caller: Caller): boolean {
  const { username, groups } =
    mapping.kind === "account" ? { username: canonicalArn(caller.arn), groups: [] } : render(mapping, caller);
  // An empty username is filled in, and a template that is left is one that only the authenticator can render.
  const matches = (text: string, seen: readonly string[]): boolean =>
    text === "" || text.includes("{{") || seen.includes(text);
  const { username: seenUsername, groups: seenGroups = [] } = caller;
  if (seenUsername === undefined) return true;
  return matches(username, [seenUsername]) && groups.every((group) => matches(group, seenGroups));
}

function render({ username, groups }: Grant, caller: Caller): Grant {
  const session = sessionNameOf(caller);
  const fill = (text: string): string =>
    text
      .replaceAll("{{AccountID}}", accountOf(caller.arn))
      .replaceAll("{{SessionName}}", session.replaceAll("@", "-"))
      .replaceAll("{{SessionNameRaw}}", session);
  return { username: fill(username), groups: groups.map(fill) };
}

function sessionNameOf({ arn }: Caller): string {
  return arn.includes(":assumed-role/") ? (arn.split("/").at(-1) ?? "") : "";
}
