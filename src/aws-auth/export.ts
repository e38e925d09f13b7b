import { parseIamArn } from "../aws/arn.ts";
import type { Declarations } from "./declared.ts";
import type { AwsAuthDocument, Entry } from "./document/index.ts";
import { AMBIGUOUS_USER, type Finding, findingsOf, type Remark, remarkOn, whyNeverMatches } from "./findings.ts";
import { grantsSame, keyOf, type Mapping, type MappingKey } from "./mapping.ts";
import { PRESET_NAMES, PRESETS } from "./presets.ts";

export interface Export {
  /** Each mapping exactly as it is in effect, by the argument that declares it. */
  readonly declared: ReadonlyMap<keyof Declarations, readonly Mapping[]>;
  /** Entries that EKS adds and removes by itself. */
  readonly leftToEks: readonly Remark[];
  /** What lets someone in, or is meant to, and cannot be declared as it is. */
  readonly blockers: readonly Remark[];
  /** Text that does not do what it seems to. What is declared follows its effect. */
  readonly findings: readonly Remark[];
}

const BLOCKING: readonly Finding["code"][] = ["unparsable", "unsupported_yaml", "sso_entry"];

/**
 * The declarations that adopt aws-auth without changing a mapping. `eksRoles` says what uses each role that EKS maps.
 * An entry that matches nobody is never declared: eks_aws_auth would write a role's ARN without its path, and let it in.
 */
export function planExport(document: AwsAuthDocument, eksRoles: ReadonlyMap<MappingKey, string>): Export {
  const declared = new Map<keyof Declarations, Mapping[]>();
  const leftToEks: Remark[] = [];
  const blockers: Remark[] = [];
  const findings: Remark[] = [];
  for (const finding of findingsOf(document, [])) {
    (BLOCKING.includes(finding.code) ? blockers : findings).push(remarkOn(finding));
  }

  for (const [key, entry] of document.inEffect) {
    if (whyNeverMatches(entry)) continue;
    const place = { key: entry.dataKey, line: entry.line, arn: entry.arn };
    const usedBy = eksRoles.get(key);
    const obstacle = whyNotDeclarable(entry, document);
    if (usedBy) {
      leftToEks.push({ ...place, reason: `EKS maps this role for ${usedBy}.` });
    } else if (obstacle) {
      blockers.push({ ...place, reason: obstacle });
    } else {
      const argument = argumentFor(entry);
      // The authenticator ignores case even in "arn:aws:iam", and eks_aws_auth does not.
      const arn = parseIamArn(entry.arn) ? entry.arn : key;
      const mappings = declared.get(argument) ?? [];
      mappings.push({ ...entry, arn, groups: [...new Set(entry.groups)] });
      declared.set(argument, mappings);
    }
  }
  return { declared, leftToEks, blockers, findings };
}

function whyNotDeclarable(entry: Entry, { ambiguous }: AwsAuthDocument): string | undefined {
  if (ambiguous.has(keyOf(entry))) return AMBIGUOUS_USER;
  if (entry.groups.includes("")) return "One of its groups is empty, or is not text. Remove or quote that group.";
  const altered = [entry.username, ...entry.groups].find((text) => text !== text.normalize() || /\p{Cs}/u.test(text));
  return altered === undefined
    ? undefined
    : `Terraform would normalise the Unicode in ${JSON.stringify(altered)}, which makes it another name to Kubernetes. Rename it, in RBAC bindings too.`;
}

/** Goes by the ARN, since an entry under the wrong key of aws-auth lets its principal in all the same. */
function argumentFor(entry: Entry): keyof Declarations {
  if (entry.kind === "account") return "accounts";
  if (parseIamArn(keyOf(entry))?.type !== "role") return "users";
  return PRESET_NAMES.find((name) => grantsSame(entry, { ...entry, ...PRESETS[name] })) ?? "roles";
}
