/** The copy of this provider that is running: its form and its files. */
export interface Distribution {
  /** A script that needs Node.js and its support files, or a single executable with Node.js inside. */
  readonly form: "script" | "single";
  /** The real path. */
  readonly executable: string;
  /** The executable, as a mirror should hold it. */
  content(): Uint8Array;
  /** The files that belong beside the executable, by relative path. */
  supportFiles(): ReadonlyMap<string, Uint8Array>;
  /** Compiles the whole program for the running Node.js, so that no later start has to. Never fails. */
  fillCodeCache(): void;
}
