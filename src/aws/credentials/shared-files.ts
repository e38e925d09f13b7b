import { existsSync } from "node:fs";

/** Lower-case keys. A nested one is written `parent.key`, as in the SDK. */
export type Section = Readonly<Record<string, string | undefined>>;

/** By the heading that a config file would give: "profile dev", "sso-session work" or "services local". */
export type Sections = ReadonlyMap<string, Section>;

const PREFIXED = /^(profile|sso-session|services) /;
const COMMAND_KEY = "credential_process";

/**
 * The shared files as aws-sdk-go-v2, and so hashicorp/aws, reads them. The JavaScript SDK's parser skips lines that
 * Go's takes, and a skipped key or role means another identity. Later files win, key by key.
 */
export function mergeSharedFiles(configs: readonly string[], credentials: readonly string[]): Sections {
  const config = merge(configs.flatMap(parseIni));
  const plainDefault = config.get("default");
  if (plainDefault && !config.has("profile default")) config.set("profile default", plainDefault);
  return merge([
    ...[...config].filter(([name]) => PREFIXED.test(name)),
    ...credentials
      .flatMap(parseIni)
      .filter(([name]) => !name.startsWith("profile "))
      .map(([name, section]): [string, Section] => [PREFIXED.test(name) ? name : `profile ${name}`, section]),
  ]);
}

/** A config file that the JavaScript SDK reads as these sections. */
export function formatSections(sections: Sections): string {
  return Array.from(sections, ([name, section]) => {
    const given = Object.entries(section).filter(([, value]) => value);
    return `[${name}]\n${given.map(([key, value]) => `${key} = ${value}\n`).join("")}`;
  }).join("");
}

function merge(sections: readonly [string, Section][]): Map<string, Section> {
  const merged = new Map<string, Section>();
  for (const [name, section] of sections) merged.set(name, { ...merged.get(name), ...section });
  return merged;
}

function parseIni(text: string): [string, Section][] {
  const sections: [string, Section][] = [];
  let section: Record<string, string> = {};
  let lastKey = "";
  for (const line of text.split("\n")) {
    const heading = /^\s*\[([^#;]*)\]\s*([#;]|$)/.exec(line)?.[1];
    const content = line.replace(/(^|\s)[#;].*/s, "").trim();
    const [, name, value = ""] = /^([^=:]*?)\s*[=:]\s*(.*)$/.exec(content) ?? [];
    const isIndented = /^[ \t]/.test(line);
    if (heading !== undefined) {
      section = {};
      lastKey = "";
      sections.push([heading.trim().replace(/^(\S+)\s+(.*)/, (_, type, rest) => `${type} ${unquote(rest)}`), section]);
    } else if (name === undefined) {
      if (isIndented && content && lastKey === COMMAND_KEY)
        section[lastKey] = `${section[lastKey]?.replace(/\\$/, "")} ${content}`;
    } else if (isIndented && section[lastKey] === "") {
      section[`${lastKey}.${name.toLowerCase()}`] = unquote(value);
    } else {
      lastKey = name.toLowerCase();
      // Quotes around the path of a program are meant for the shell.
      section[lastKey] = lastKey === COMMAND_KEY && existsSync(unquote(value)) ? value : unquote(value);
    }
  }
  return sections;
}

/** Leaves a command such as `"/my tools/login" "dev"` whole. */
function unquote(text: string): string {
  return /^("[^"]*"|'[^']*')$/.test(text) ? text.slice(1, -1) : text;
}
