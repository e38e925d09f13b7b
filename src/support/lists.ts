const MOST_LINES = 50;

/** One item a line, indented so that Terraform does not wrap them. */
export function lines(items: readonly string[], most = MOST_LINES): string {
  return abridged(items, most)
    .map((item) => `  ${item}`)
    .join("\n");
}

/** For a list that is promised to name everything. */
export function allLines(items: readonly string[]): string {
  return lines(items, items.length);
}

export function abridged(items: readonly string[], most: number): readonly string[] {
  return items.length > most ? [...items.slice(0, most), `and ${items.length - most} more`] : items;
}
