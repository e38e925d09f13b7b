import { lines } from "../support/lists.ts";
import type { Verdict } from "../teardown/kind.ts";
import type { Deleted } from "../teardown/live/deleter.ts";
import type { Sweep } from "../teardown/live/sweep.ts";
import { reasonFor } from "../teardown/verdicts.ts";

interface Item extends Deleted {
  readonly reason: string;
}

interface Lists {
  readonly deleted: readonly Deleted[];
  readonly to_delete: readonly Item[];
  readonly spared: readonly Item[];
  readonly not_leftovers: readonly Item[];
  readonly warnings: readonly string[];
}

/** What `cleanup --json` prints. A null is something that a failure kept it from finding out. */
export interface CleanupReport extends Lists {
  readonly cluster_name: string;
  readonly vpc_id: string;
  readonly region: string | null;
  readonly account_id: string | null;
  /** EKS's status, or `GONE`. */
  readonly cluster_status: string | null;
  readonly error: { readonly summary: string; readonly detail: string } | null;
}

export const labelOf = ({ kind, id }: Deleted): string => `${kind} ${id}`;

export function listsOf(sweep: Sweep | undefined): Lists {
  const itemsOf = (verdicts: readonly Verdict[] = []): Item[] =>
    verdicts.map((verdict) => ({ kind: verdict.kind.name, id: verdict.resource.id, reason: reasonFor(verdict) }));
  return {
    deleted: sweep?.deleted ?? [],
    to_delete: itemsOf(sweep?.remaining),
    spared: itemsOf(sweep?.verdicts.filter(({ action }) => action === "spare")),
    not_leftovers: itemsOf(sweep?.verdicts.filter(({ action }) => action === "mention")),
    warnings: sweep?.problems ?? [],
  };
}

export function reportAsText(report: CleanupReport, wasDeleting: boolean): string {
  const withReasons = (items: readonly Item[]): string[] => items.map((item) => `${labelOf(item)} ${item.reason}`);
  const sections = [
    ["Deleted:", report.deleted.map(labelOf).sort()],
    ["To be deleted:", wasDeleting ? [] : withReasons(report.to_delete)],
    ["Spared:", withReasons(report.spared)],
    ["Not leftovers:", withReasons(report.not_leftovers)],
    ["Warnings:", report.warnings],
  ] as const;
  const paragraphs = sections.flatMap(([heading, items]) =>
    items.length > 0 ? `${heading}\n${lines(items, items.length)}` : [],
  );
  return [...paragraphs, ...(report.error ? [] : [conclusionOf(report)])].map((text) => `${text}\n`).join("\n");
}

function conclusionOf({ cluster_name, cluster_status, vpc_id, region, account_id, to_delete }: CleanupReport): string {
  const place = `${vpc_id} (${region}, account ${account_id})`;
  const cluster = `The cluster ${JSON.stringify(cluster_name)} is ${cluster_status === "GONE" ? "gone" : cluster_status}`;
  if (to_delete.length === 0) return `${cluster}, and there is nothing more to delete in ${place}.`;
  const when = cluster_status === "GONE" ? "Run" : "Once it has gone, run";
  return `${cluster}. Nothing in ${place} was changed. ${when} this again with --delete.`;
}
