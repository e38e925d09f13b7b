export interface IamArn {
  readonly partition: string;
  readonly account: string;
  readonly type: "role" | "user" | "root" | "federated-user";
  /** Starts and ends with a slash. */
  readonly path: string;
  readonly name: string;
}

const PRINCIPAL = /^arn:(aws(?:-[a-z]+)*):(iam|sts)::(\d{12}):([!-~]{1,600})$/;
const NAME = /^[\w+=,.@-]{1,64}$/;

/** Parses the ARN of a principal that a cluster can let in. Anything else, a session ARN included, gives undefined. */
export function parseIamArn(text: string): IamArn | undefined {
  const [, partition, service, account, resource] = PRINCIPAL.exec(text) ?? [];
  if (!partition || !account || !resource) return undefined;
  if (service === "iam" && resource === "root") return { partition, account, type: "root", path: "/", name: "root" };

  const firstSlash = resource.indexOf("/");
  const lastSlash = resource.lastIndexOf("/");
  const type = resource.slice(0, Math.max(firstSlash, 0));
  const path = resource.slice(firstSlash, lastSlash + 1);
  const name = resource.slice(lastSlash + 1);
  if (!NAME.test(name)) return undefined;
  if (service === "iam" && (type === "role" || type === "user")) return { partition, account, type, path, name };
  if (service === "sts" && type === "federated-user" && path === "/") return { partition, account, type, path, name };
  return undefined;
}

/** The authenticator sees a role without its path, so an entry that has one never matches. */
export function stripRolePath(text: string): string {
  if (text.indexOf("/") === text.lastIndexOf("/")) return text;
  const arn = parseIamArn(text);
  return arn?.type === "role" ? `arn:${arn.partition}:iam::${arn.account}:role/${arn.name}` : text;
}

/** The ARN by which the authenticator looks up a caller, given the one STS reports. */
export function canonicalArn(callerArn: string): string {
  const [, partition, account, role] = /^arn:([^:]+):sts::(\d{12}):assumed-role\/(.+)\/[^/]+$/.exec(callerArn) ?? [];
  return stripRolePath(role ? `arn:${partition}:iam::${account}:role/${role}` : callerArn);
}

export function isAccountId(text: string): boolean {
  return /^\d{12}$/.test(text);
}

export function accountOf(arn: string): string {
  return arn.split(":")[4] ?? "";
}

/** Whether EKS would take it. A tag can name a cluster by any text. */
export function isClusterName(name: string): boolean {
  return /^[0-9A-Za-z][\w-]{0,99}$/.test(name);
}
