import { UserError } from "../../support/user-error.ts";
import { decodeItem } from "./decode.ts";
import { YamlFault } from "./error.ts";
import { lineFinder } from "./lines.ts";
import { parseBlock } from "./parse-block.ts";
import { parseFull } from "./parse-full.ts";
import type { Tree } from "./tree.ts";
import type { DataKey, Entry, Problem } from "./types.ts";

/** One data key, read. */
export interface Section {
  readonly dataKey: DataKey;
  readonly text: string;
  /** Undefined when the text does not parse; the only problem then says why. */
  readonly tree: Tree | undefined;
  /** One for each item of the tree, undefined where the item is dropped. */
  readonly entries: readonly (Entry | undefined)[];
  readonly problems: readonly Problem[];
}

/** What the authenticator skips without parsing. The spaces are Go's, which differ from JavaScript's. */
const SKIPPED = /^\p{White_Space}*(?:(?:""|''|``)\p{White_Space}*)?$/u;

// Refresh, edit, the check of an edit and the reply to a write all meet the same few texts.
const RECENT_SECTIONS = 8;
const recent: Section[] = [];

export function readSection(dataKey: DataKey, text: string): Section {
  const index = recent.findIndex((section) => section.dataKey === dataKey && section.text === text);
  const section = (index >= 0 && recent.splice(index, 1)[0]) || parseSection(dataKey, text);
  if (recent.push(section) > RECENT_SECTIONS) recent.shift();
  return section;
}

export function isSkipped(text: string): boolean {
  return SKIPPED.test(text);
}

function parseSection(dataKey: DataKey, text: string): Section {
  const lineOf = lineFinder(text);
  try {
    return decodeSection(dataKey, text, parse(text), lineOf);
  } catch (fault) {
    if (!(fault instanceof YamlFault)) throw fault;
    const { kind, message, fix } = fault;
    const line = lineOf(fault.offset);
    if (kind === "limit") {
      throw new UserError("aws-auth is past this provider's limits", {
        reason: `${dataKey}, line ${line}: ${message}`,
        nextStep: fix,
      });
    }
    const code = kind === "invalid" ? "unparsable" : "unsupported_yaml";
    const cause =
      kind === "invalid" ? message : `${message} This provider cannot tell how the authenticator reads that.`;
    return {
      dataKey,
      text,
      tree: undefined,
      entries: [],
      problems: [{ code, dataKey, line, arn: null, cause, fix, fatal: true }],
    };
  }
}

function parse(text: string): Tree {
  return isSkipped(text) ? skippedTree(text) : (parseBlock(text) ?? parseFull(text));
}

/** Blank lines can stay in front of new entries. Quotes, tabs and exotic spaces would not parse there. */
function skippedTree(text: string): Tree {
  const root = { start: /^[ \r\n]*$/.test(text) ? text.length : 0, end: text.length };
  return { style: "empty", items: [], root, end: text.length, ignoredFrom: undefined, aliases: [] };
}

function decodeSection(dataKey: DataKey, text: string, tree: Tree, lineOf: (offset: number) => number): Section {
  const problems: Problem[] = [];
  const entries = tree.items.map((item): Entry | undefined => {
    const { mapping, remarks } = decodeItem(dataKey, item.value);
    for (const { code, offset, cause, fix } of remarks) {
      problems.push({ code, dataKey, line: lineOf(offset), arn: mapping?.arn ?? null, cause, fix, fatal: false });
    }
    if (!mapping) return undefined;
    const { kind, arn, username, groups } = mapping;
    return { kind, arn, username, groups, dataKey, line: lineOf(item.start) };
  });
  if (tree.ignoredFrom !== undefined) {
    problems.push({
      code: "ignored_text",
      dataKey,
      line: lineOf(tree.ignoredFrom),
      arn: null,
      cause: "The list ends before this line, and the authenticator ignores everything from here on.",
      fix: "Make it one list: remove the [] or --- above, and indent all entries alike.",
      fatal: false,
    });
  }
  return { dataKey, text, tree, entries, problems };
}
