import { abridged } from "../support/lists.ts";
import { type AwsResource, type Found, type LeftoverKind, labelOf, type Survey, spare, type Verdict } from "./kind.ts";
import { ownershipOf } from "./ownership.ts";
import { KEEP_TAG } from "./tags.ts";

/** What each kind's latest listing found, in the kinds' order. */
export type Inventory = ReadonlyMap<LeftoverKind, readonly AwsResource[]>;

const MOST_HOLDERS = 3;

/** What to do now with each thing found, given that the cluster is gone. */
export function judge(inventory: Inventory, known: Pick<Survey, "target" | "clearForMs">): Verdict[] {
  const byKind = new Map<string, Map<string, Verdict>>();
  const members = new Map<string, Verdict[]>();
  const survey: Survey = {
    ...known,
    verdictOn: (kindName, id = "") => byKind.get(kindName)?.get(id),
    verdictsOn: <R extends AwsResource>({ name }: LeftoverKind<R>) =>
      [...(byKind.get(name)?.values() ?? [])] as Verdict<R>[],
    membersOf: (groupId) => members.get(groupId) ?? [],
  };
  for (const [kind, resources] of inventory) {
    const verdicts = new Map<string, Verdict>();
    byKind.set(kind.name, verdicts);
    // Things of one kind can hold each other, so a verdict spreads until none changes.
    for (let hasChanged = true; hasChanged; ) {
      hasChanged = false;
      for (const resource of resources) {
        const verdict = verdictOn({ kind, resource }, survey);
        hasChanged ||= verdict.action !== verdicts.get(resource.id)?.action;
        verdicts.set(resource.id, verdict);
      }
    }
    for (const verdict of verdicts.values()) {
      for (const id of verdict.resource.groupIds ?? []) if (!members.get(id)?.push(verdict)) members.set(id, [verdict]);
    }
  }
  return [...byKind.values()].flatMap((verdicts) => [...verdicts.values()]);
}

function verdictOn(found: Found, survey: Survey): Verdict {
  const { kind, resource } = found;
  const ownership = ownershipOf(found, survey.target);
  const { owner, because } = ownership;
  const overruled = kind.overrule?.(resource, ownership);
  if (overruled) return { ...found, ...overruled };
  if (owner === "other") return { ...found, action: "ignore", because };
  if (owner === "unmarked") return { ...found, action: "mention", because };
  if (owner === "unsure") return { ...found, action: "spare", because };

  const blocker = KEEP_TAG in resource.tags ? spare(`is tagged ${KEEP_TAG}`) : kind.blocker(resource, survey);
  return blocker
    ? { ...found, ...blocker, because: `${because}, and ${blocker.because}` }
    : { ...found, action: "delete", because };
}

export function reasonFor({ kind, resource, action, because }: Verdict): string {
  const sideEffect = (action === "delete" || action === "wait") && kind.sideEffect?.(resource);
  return sideEffect ? `${because}; ${sideEffect}` : because;
}

export function describeVerdict(verdict: Verdict): string {
  return `${labelOf(verdict)} ${reasonFor(verdict)}`;
}

export function describeHolders(holders: readonly Found[]): string {
  const described = holders.map((each) =>
    each.kind.describe ? `${labelOf(each)} (which ${each.kind.describe(each.resource)})` : labelOf(each),
  );
  return abridged(described, MOST_HOLDERS).join(", ");
}
