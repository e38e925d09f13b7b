/** Attribute names and list indexes, with `{ key }` for a map's element. */
export type Path = readonly (string | number | { readonly key: string })[];

export interface UserErrorOptions extends ErrorOptions {
  /** The attribute that Terraform points at. */
  readonly path?: Path;
}

export interface UserErrorFields extends UserErrorOptions {
  /** What went wrong, and why. */
  readonly reason: string;
  readonly nextStep?: string;
  /** Lists and particulars, which are shown last. */
  readonly details?: string;
}

/** A failure in words that are ready for the user. Anything else that reaches the user is reported as a bug. */
export class UserError extends Error {
  readonly fields: UserErrorFields;

  constructor(
    readonly summary: string,
    given: UserErrorFields | string,
    options: UserErrorOptions = {},
  ) {
    const fields = typeof given === "string" ? { ...options, reason: given } : given;
    super([fields.reason, fields.nextStep, fields.details].filter(Boolean).join("\n\n"), { cause: fields.cause });
    this.fields = fields;
  }

  get path(): Path | undefined {
    return this.fields.path;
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
