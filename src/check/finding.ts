import type { Stack } from "./stack.ts";
import type { Instance } from "./state.ts";

export interface Problem {
  readonly concerns: readonly Instance[];
  /** What will go wrong. */
  readonly message: string;
  /** The steps of the edit, a paragraph each. */
  readonly fix: readonly string[];
}

/** What the state cannot settle. It is said, and is no finding. */
export interface Note {
  readonly note: string;
}

export interface Rule {
  /** Users pass it to --ignore, so it never changes. */
  readonly id: string;
  judge(stack: Stack): Iterable<Problem | Note>;
}
