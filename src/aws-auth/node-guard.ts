import type { Change } from "./change.ts";
import { type Mappings, roleKey } from "./declared.ts";
import type { Mapping, MappingKey } from "./mapping.ts";
import { EC2_TEMPLATE, FARGATE_GROUP, isKubeletMapping, isNeededByNodes, isNodeMapping } from "./presets.ts";

/** The kinds of node that something may be, where its role is not known. */
export type NodeKind = "any" | "ec2" | "fargate" | "hybrid";

/** Everything that runs in a cluster under some role, and what we could not find out. */
export interface NodeInventory {
  readonly groups: readonly { readonly label: string; readonly role: MappingKey; readonly deleting: boolean }[];
  readonly nodes: readonly { readonly name: string; readonly roles: readonly MappingKey[] | NodeKind }[];
  readonly gaps: readonly InventoryGap[];
}

export interface TracedNode {
  readonly name: string;
  readonly roles: readonly MappingKey[];
}

export interface InventoryGap {
  readonly nodeKind: NodeKind;
  /** Names the permission, or the error, that stands in the way. */
  readonly cause: string;
  /** The error is transient. */
  readonly retryable: boolean;
}

/** What may still use one mapping. */
export interface NodeUsage {
  readonly groups: NodeInventory["groups"];
  readonly nodes: readonly string[];
  readonly gaps: readonly InventoryGap[];
}

export type NodeUsages = ReadonlyMap<MappingKey, NodeUsage>;

/** The node entries that a change removes, or changes so that a node would lose something. */
export function nodeEntriesAtRisk(inEffect: Mappings, { set, remove }: Pick<Change, "set" | "remove">): Mappings {
  const atRisk = new Map<MappingKey, Mapping>();
  for (const key of [...remove, ...set.keys()]) {
    const [live, next] = [inEffect.get(key), set.get(key)];
    if (!live || !isNodeMapping(live)) continue;
    const keepsGroups = live.groups.filter(isNeededByNodes).every((group) => next?.groups.includes(group));
    if (next?.username !== live.username || !keepsGroups) atRisk.set(key, live);
  }
  return atRisk;
}

/** Those of `mappings` that something uses or may use. When unsure, one that a kubelet could use is in use. */
export function findNodeUsages(mappings: Mappings, inventory: NodeInventory): NodeUsages {
  const usages = new Map<MappingKey, NodeUsage>();
  for (const [key, mapping] of mappings) {
    const role = roleKey(mapping.arn);
    const usage = {
      groups: inventory.groups.filter((group) => group.role === role),
      nodes: inventory.nodes
        .filter(({ roles }) => (typeof roles === "string" ? couldBeUsedBy(mapping, roles) : roles.includes(role)))
        .map(({ name }) => name),
      gaps: inventory.gaps.filter(({ nodeKind }) => couldBeUsedBy(mapping, nodeKind)),
    };
    if (usage.groups.length + usage.nodes.length + usage.gaps.length > 0) usages.set(key, usage);
  }
  return usages;
}

/** The Nodes whose roles have no node mapping, so that the trace does not show how they get in. */
export function findUnmappedNodes(inEffect: Mappings, { nodes }: NodeInventory): TracedNode[] {
  const isMapped = (role: MappingKey): boolean => {
    const mapping = inEffect.get(role);
    return mapping !== undefined && isNodeMapping(mapping);
  };
  return nodes.flatMap(({ name, roles }) =>
    typeof roles === "string" || roles.length === 0 || roles.some(isMapped) ? [] : { name, roles },
  );
}

function couldBeUsedBy(mapping: Mapping, kind: NodeKind): boolean {
  const { username, groups } = mapping;
  if (!isKubeletMapping(mapping)) return false;
  if (kind === "any" || kind === "ec2") return true;
  if (username.includes(EC2_TEMPLATE)) return false;
  return kind === "fargate" || !groups.includes(FARGATE_GROUP);
}
