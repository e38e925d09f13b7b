/** How far a request got before it failed without an answer. */
export type ConnectionStage = "proxy" | "dns" | "tcp" | "tls" | "reply";

export class ConnectionError extends Error {
  constructor(
    readonly stage: ConnectionStage,
    message: string,
    /** The certificate was not trusted, or the proxy turned us away: more of the same will not help. */
    readonly rejected = false,
  ) {
    super(message);
  }
}

/** The part of admission control that stopped a write. */
export interface AdmissionFailure {
  readonly kind: "webhook" | "policy" | "quota";
  readonly name: string;
  /** False for a fail-closed webhook that could not be asked. */
  readonly denied: boolean;
}

export interface StatusDetails {
  readonly retryAfterMs?: number;
  /** The object that Kubernetes says the failure is about. */
  readonly objectName?: string;
  readonly admission?: AdmissionFailure;
  /** The object has `immutable` set. */
  readonly isImmutable?: boolean;
}

/** The API answered, with something other than success. */
export class StatusError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly details: StatusDetails = {},
  ) {
    super(message);
  }
}

const ADMISSION_WORDINGS = [
  [/^admission webhook "([^"]+)" denied the request/, "webhook", true],
  [/^Internal error occurred: failed calling webhook "([^"]+)"/, "webhook", false],
  [
    / is forbidden: (?:ValidatingAdmissionPolicy|policy) '([^']+)'(?: with binding '[^']*')? denied request/,
    "policy",
    true,
  ],
  [/ is forbidden: exceeded quota: ([^,]+),/, "quota", true],
] as const;

/** Goes by the API server's wording, since a webhook or a policy chooses its own status. */
export function admissionFailureIn(message: string): AdmissionFailure | undefined {
  for (const [wording, kind, denied] of ADMISSION_WORDINGS) {
    const name = wording.exec(message)?.[1];
    if (name) return { kind, name, denied };
  }
  return undefined;
}

/** Never true of a status that admission control chose, which does not mean what it otherwise does. */
export function hasStatus(thrown: unknown, ...statuses: readonly number[]): thrown is StatusError {
  return thrown instanceof StatusError && !thrown.details.admission && statuses.includes(thrown.status);
}
