import { quote, quoteList } from "../../support/hcl.ts";
import { goesBefore } from "../graph.ts";
import { type Block, type Instance, indexOf, type State, text, texts, unique } from "../state.ts";
import { dependOn } from "./depend-on.ts";
import { dataplaneWaitOf, eksModuleOf } from "./known-modules.ts";
import { callOf, setIn, siteOf } from "./steps.ts";

export const NODE_ARGUMENTS = ["node_roles", "windows_node_roles", "fargate_roles"];

export function nodesAfterAwsAuth(state: State, nodes: readonly Block[], owner: Instance): string[] {
  return unique([...writeOutRoles(owner, nodes), ...nodes.flatMap((block) => nodesAfter(state, block, owner))]);
}

/** Roles that are read from the nodes would make a cycle. */
function writeOutRoles(owner: Instance, nodes: readonly Block[]): string[] {
  if (owner.block.instances.length > 1 || !nodes.some((block) => goesBefore(owner, { block }))) return [];
  const lists = NODE_ARGUMENTS.filter((name) => text(owner, name)).map((name) => [name, quoteList(texts(owner, name))]);
  return lists.length > 0 ? [setIn(siteOf(owner.block), Object.fromEntries(lists))] : [];
}

function nodesAfter(state: State, nodes: Block, owner: Instance): string[] {
  const module = eksModuleOf(state, nodes);
  const sleep = module && dataplaneWaitOf(state, module);
  if (!module || !sleep) return dependOn(state, [nodes], [owner.block], { onlyItself: true });
  const site = callOf(module);
  const isBeside = ({ path }: Block): boolean => String(path) === String(site.scope);
  if (!isBeside(owner.block))
    return [`Move ${owner.block.address} beside ${site.local} with a moved block, apply, and run check again.`];

  // The input may already name some of our resources, which have to stay in it.
  const awaited = [...sleep.block.dependencies].filter(
    (block) => isBeside(block) && /^eks_(aws_auth|eni_cleanup)$/.test(block.type),
  );
  const conditions = unique([owner.block, ...awaited]).map(
    (block) => `${siteOf(block).local}${indexOf(block.instances[0]?.key)}.id != ""`,
  );
  const duration = /^\d+\w{1,2}$/.exec(text(sleep, "create_duration") ?? "")?.[0] ?? "30s";
  return [
    ...(goesBefore(owner, sleep)
      ? [
          `In ${owner.block.address} and what it reads, use no output of ${site.local} but those of the cluster itself, and no depends_on on it.`,
        ]
      : []),
    setIn(site, { dataplane_wait_duration: `${conditions.join(" && ")} ? ${quote(duration)} : null` }),
  ];
}
