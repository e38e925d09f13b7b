/** Attribute names and list indexes, with `{ key }` for a map's element. */
export type Path = readonly (string | number | { readonly key: string })[];

export interface UserErrorFields extends ErrorOptions {
  /** What went wrong, and why. */
  readonly reason: string;
  readonly nextStep?: string;
  /** Lists and particulars, which are shown last. */
  readonly details?: string;
  /** The attribute that Terraform points at. */
  readonly path?: Path;
}

/** A failure in words that are ready for the user. Anything else that reaches the user is reported as a bug. */
export class UserError extends Error {
  constructor(
    readonly summary: string,
    readonly fields: UserErrorFields,
  ) {
    super([fields.reason, fields.nextStep, fields.details].filter(Boolean).join("\n\n"), { cause: fields.cause });
  }

  /** The same error, with some fields replaced. */
  with(changes: Partial<UserErrorFields>): UserError {
    return new UserError(this.summary, { ...this.fields, ...changes });
  }

  /** The same error, with one more paragraph after its next step. */
  withNextStep(paragraph: string): UserError {
    return this.with({ nextStep: [this.fields.nextStep, paragraph].filter(Boolean).join("\n\n") });
  }
}
