import { failedWith } from "./errors.ts";

export type Tags = Readonly<Record<string, string>>;

/** `in-use` is any refusal that rests on the resource's present state, such as a dependent or a protection. */
export type Deletion = "deleted" | "gone" | "in-use";

const IN_USE = /InUse|currently in use|DependencyViolation|OperationNotPermitted|DeleteConflict|IncorrectState/;

export function tagsOf(tags: readonly { Key?: string; Value?: string }[] = []): Tags {
  return Object.fromEntries(tags.map((tag) => [tag.Key ?? "", tag.Value ?? ""]));
}

export async function deletionOf(reply: Promise<unknown>): Promise<Deletion> {
  try {
    await reply;
    return "deleted";
  } catch (error) {
    if (failedWith(error, "not-found")) return "gone";
    if (failedWith(error, "other") && IN_USE.test(error.answer)) return "in-use";
    throw error;
  }
}

/** The SDK reads a proxy's page, or an empty body, as a success with nothing in it, and that would mean "none found". */
export function requireAwsReply(requestBody: unknown, body: Buffer): void {
  // The query APIs answer in XML that names the action, and the others in JSON.
  const action = typeof requestBody === "string" && /(?:^|&)Action=(\w+)/.exec(requestBody)?.[1];
  if (action ? body.includes(`<${action}Response`) : body.toString().trimStart().startsWith("{")) return;
  throw new Error("the reply is not AWS's, so a proxy or another server has answered in its place");
}
