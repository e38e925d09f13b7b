export type { Path } from "../support/user-error.ts";
export type * from "./definition.ts";
export {
  type Diagnostic,
  formatPath,
  invalid,
  type Message,
  messageOf,
} from "./diagnostics.ts";
export { log } from "./log.ts";
export * from "./schema.ts";
export { UnfinishedDelete } from "./unfinished-delete.ts";
export { blankState, sameValue } from "./values.ts";
