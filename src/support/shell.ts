/** One word for a POSIX shell, whatever the text holds. */
export function shellQuote(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** The same, but bare where no shell needs the quotes. */
export function shellWord(text: string): string {
  return /^[\w@+=:./-]+$/.test(text) ? text : shellQuote(text);
}
