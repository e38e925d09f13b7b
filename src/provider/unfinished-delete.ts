/** A delete that failed with `cause`, and that leaves other private state than the instance had. */
export class UnfinishedDelete extends Error {
  constructor(
    cause: unknown,
    readonly privateState: unknown,
  ) {
    super("The delete did not finish.", { cause });
  }
}
