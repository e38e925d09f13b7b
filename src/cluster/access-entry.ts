import { canonicalArn, stripRolePath } from "../aws/arn.ts";
import { type Aws, failedWith } from "../aws/index.ts";
import { MINUTE } from "../support/duration.ts";

/** For this long after a change, an access entry or its policies may not have reached the cluster. */
export const NEW_ACCESS_MS = 5 * MINUTE;

export type AccessEntryStatus =
  | { readonly status: "none" }
  | { readonly status: "dead" | "new" | "valid"; readonly arn: string }
  /** `denied` is the action that would have told. */
  | { readonly status: "unknown"; readonly arn?: string; readonly denied?: string };

/** Asks EKS why a cluster that has access entries might refuse the caller. Never fails. */
export async function checkAccessEntry(aws: Aws, clusterName: string, now: number): Promise<AccessEntryStatus> {
  let arn: string | undefined;
  const { getAccessChangedAt, isAccessEntryDead, listAccessEntryArns } = await import("../aws/access-entries.ts");
  try {
    const caller = await aws.getCallerArn();
    arn = (await listAccessEntryArns(aws, clusterName)).find((each) => stripRolePath(each) === canonicalArn(caller));
    if (!arn) return { status: "none" };
    if (await isAccessEntryDead(aws, clusterName, arn)) return { status: "dead", arn };
    const changedAt = (await getAccessChangedAt(aws, clusterName)) ?? 0;
    return { status: now - changedAt < NEW_ACCESS_MS ? "new" : "valid", arn };
  } catch (thrown) {
    return { status: "unknown", arn, denied: failedWith(thrown, "denied") ? thrown.action : undefined };
  }
}
