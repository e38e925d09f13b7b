import { UserError } from "../support/user-error.ts";

export type AwsFailure = "not-found" | "denied" | "credentials" | "transient" | "no-such-host" | "other";

/** A failed AWS call, sorted by what the caller should do about it. */
export class AwsError extends Error {
  constructor(
    readonly failure: AwsFailure,
    message: string,
    /** The IAM action, such as `eks:DescribeCluster`. */
    readonly action?: string,
    /** AWS's name for the error. */
    readonly code?: string,
    /** AWS's own code and message, without our words. */
    readonly answer = message,
  ) {
    super(message);
  }
}

const NOT_FOUND =
  /^(ResourceNotFoundException|NoSuchEntity(Exception)?)$|\.NotFound$|^(LoadBalancer|AccessPoint|TargetGroup)NotFound/;
const DENIED = /^(AccessDenied(Exception)?|UnauthorizedOperation)$/;
const BAD_CREDENTIALS =
  /^(ExpiredToken|UnrecognizedClient|InvalidClientTokenId|InvalidSignature|SignatureDoesNotMatch|AuthFailure|RequestExpired|InvalidIdentityToken|CredentialsProviderError|TokenProviderError)/;
const TRANSIENT =
  /Throttl|TooManyRequests|RequestLimitExceeded|Timeout|^AbortError$|^IDPCommunicationError|^E(CONN\w+|PIPE|TIMEDOUT|HOSTUNREACH|NETUNREACH|NETDOWN|AI_AGAIN|PROXYDOWN)$/;

interface SdkError extends Error {
  readonly code?: string;
  readonly $metadata?: { readonly httpStatusCode?: number };
}

export function toAwsError(thrown: unknown, action: string): AwsError {
  if (thrown instanceof AwsError) return thrown;
  const error: SdkError = thrown instanceof Error ? thrown : new Error(String(thrown));
  const status = error.$metadata?.httpStatusCode ?? 0;
  if (status === 407) return new AwsError("other", `${action} failed: the proxy answered 407`, action, "EPROXYREFUSED");
  const code = typeof error.code === "string" ? error.code : error.name;
  const failure = isWrappedTransient(error) ? "transient" : classify(code, status, error.message);
  // A signature error quotes the signed request, session token included, after its first line.
  const firstLine = error.name === "AbortError" ? "no answer in time" : (error.message.split("\n")[0] ?? "");
  const cause = code === "Error" || firstLine.includes(code) ? firstLine : `${code}: ${firstLine}`;
  return new AwsError(failure, `${action} failed: ${cause}`, action, code, cause);
}

/** The SDK's SSO client wraps every error, and keeps only the text. */
function isWrappedTransient({ name, message }: Error): boolean {
  const words = /^(\w*(?:Error|Exception)): (?:\w+ (E[A-Z_]+)\b)?/.exec(message)?.slice(1) ?? [];
  return name === "CredentialsProviderError" && words.some((word) => word && TRANSIENT.test(word));
}

function classify(code: string, status: number, message: string): AwsFailure {
  if (NOT_FOUND.test(code)) return "not-found";
  // EKS sometimes reports a missing cluster as a 400.
  if (code === "ClientException" && message.includes("No cluster found for name:")) return "not-found";
  if (BAD_CREDENTIALS.test(code)) return "credentials";
  if (TRANSIENT.test(code) || status === 429 || status >= 500) return "transient";
  if (DENIED.test(code) || status === 403) return "denied";
  return code === "ENOTFOUND" ? "no-such-host" : "other";
}

/** For a failure outside any operation on a cluster, which would add its own advice. */
export function toUserError(thrown: unknown): unknown {
  if (!(thrown instanceof AwsError)) return thrown;
  const summary = thrown.failure === "credentials" ? "No usable AWS credentials" : "AWS request failed";
  return new UserError(summary, { reason: thrown.message, cause: thrown });
}

export function failedWith<F extends AwsFailure>(thrown: unknown, failure: F): thrown is AwsError & { failure: F } {
  return thrown instanceof AwsError && thrown.failure === failure;
}

export const unlessNotFound = unless("not-found");
export const unlessDenied = unless("denied");

/** Gives undefined in place of one kind of failure. */
function unless(failure: AwsFailure): <T>(call: Promise<T>) => Promise<T | undefined> {
  return (call) => call.catch((thrown: unknown) => (failedWith(thrown, failure) ? undefined : Promise.reject(thrown)));
}
