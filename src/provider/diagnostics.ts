import { createHash } from "node:crypto";
import { type Path, UserError } from "../support/user-error.ts";

export interface Message {
  readonly summary: string;
  /** What happened, and what to do next. */
  readonly detail: string;
  readonly path?: Path;
}

export interface Diagnostic extends Message {
  readonly severity: "error" | "warning";
}

export function invalid(path: Path, detail: string): Diagnostic {
  return { severity: "error", summary: `Invalid ${formatPath(path)}`, detail, path };
}

export function formatPath(path: Path): string {
  const steps = path.map((step) =>
    typeof step === "string" ? `.${step}` : `[${JSON.stringify(typeof step === "number" ? step : step.key)}]`,
  );
  return steps.join("").slice(1);
}

export function messageOf(thrown: unknown): Message {
  if (thrown instanceof UserError) return { summary: thrown.summary, detail: thrown.message, path: thrown.fields.path };
  const cause = thrown instanceof Error ? thrown.message : String(thrown);
  return {
    summary: "Unexpected error in the provider",
    detail: `${cause}\n\nThis is a bug. Please report it. If Terraform ran the provider, add the output of a run with TF_LOG_PROVIDER=debug.`,
  };
}

/**
 * Of the warnings that share a summary, Terraform and OpenTofu print only the first. A provider is not told a resource's
 * address, and each alias is a process of its own, so the id is a hash of the text and of the instance's values.
 */
export function withUniqueSummary(warning: Message, instance: readonly (Uint8Array | undefined)[]): Message {
  const hash = createHash("sha256").update(warning.detail);
  for (const value of instance) hash.update(value ?? "");
  return { ...warning, summary: `${warning.summary} (id ${hash.digest("hex").slice(0, 6)})` };
}

export function toWireDiagnostic({ severity, summary, detail, path }: Diagnostic): object {
  const steps = path?.map((step) => {
    if (typeof step === "string") return { attribute_name: step };
    return typeof step === "number" ? { element_key_int: step } : { element_key_string: step.key };
  });
  return { severity: severity === "error" ? 1 : 2, summary, detail, attribute: steps && { steps } };
}
