import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { NAME, ROOT } from "./project.ts";

export function noticeSection(heading: string, text: string): string {
  return `\n${"=".repeat(80)}\n${heading}\n\n${text.replaceAll("\r\n", "\n").trim()}\n`;
}

/** The licence of the package in each folder. Packages with the same text share a section. */
export function noticesFor(folders: readonly string[]): string {
  const byText = new Map<string, Set<string>>();
  for (const folder of folders) {
    const read = (file: string) => readFileSync(join(ROOT, folder, file), "utf8");
    const { name, version, license, author } = JSON.parse(read("package.json"));
    const texts = readdirSync(join(ROOT, folder))
      .filter((file) => /^(licen[cs]e|notice|copying)/i.test(file))
      .sort()
      .map(read);
    if (!license && texts.length === 0) throw new Error(`${name} states no licence, so it cannot be bundled.`);
    const text =
      texts.join("\n") || `By ${author?.name ?? author}, under the licence named above. No text comes with it.`;
    byText.set(text, (byText.get(text) ?? new Set<string>()).add(`${name} ${version} (${license ?? "see below"})`));
  }
  const sections = [...byText].map(([text, packages]) => noticeSection([...packages].join("\n"), text));
  return `${NAME} includes the following software.\n${sections.join("")}`;
}
