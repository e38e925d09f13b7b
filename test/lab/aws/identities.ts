import { randomBytes } from "node:crypto";
import type { World } from "../world.ts";
import { type PolicyDocument, type Statement, statementsOf } from "./authorization/policy.ts";
import { partitionOf } from "./partitions.ts";

export interface Keys {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
  expiration?: Date;
}

/** Who a set of keys stands for, as STS reports it. */
export interface Session extends Keys {
  principal: Principal;
  arn: string;
  userId: string;
  sessionName: string;
}

export interface PrincipalOptions {
  account?: string;
  partition?: string;
  /** With both slashes, as in "/team/". */
  path?: string;
}

export interface Trust {
  /** Who may assume the role. Default: anyone whose own policies allow it. */
  trusts?: Principal[];
  externalId?: string;
  /** The one token that AssumeRoleWithWebIdentity accepts. */
  webIdentityToken?: string;
  /** Overrides the duration that the caller asks for, which AWS would not let go below 15 minutes. */
  sessionMs?: number;
}

export const uniqueId = (prefix: string) => prefix + randomBytes(8).toString("hex").toUpperCase();

/** An IAM user or role. It may do nothing until a policy allows it. */
export class Principal {
  readonly id: string;
  readonly arn: string;
  /** What the authenticator compares with aws-auth: a role loses its path, a user does not. */
  readonly canonicalArn: string;
  readonly createdAt = new Date();
  readonly attachedPolicies = new Set<string>();
  /** Documents by name. */
  readonly inlinePolicies = new Map<string, string>();
  tags: Record<string, string> = {};
  description: string | undefined;
  maxSessionDuration = 3600;
  trust: Trust = {};
  trustPolicy = '{"Version":"2012-10-17","Statement":[]}';
  /** What a test has granted or denied. Policies that came through the API count too. */
  statements: Statement[] = [];

  constructor(
    private readonly identities: Identities,
    readonly kind: "role" | "user",
    readonly name: string,
    readonly account: string,
    readonly partition: string,
    readonly path: string,
  ) {
    this.id = uniqueId(kind === "role" ? "AROA" : "AIDA");
    this.arn = `arn:${partition}:iam::${account}:${kind}${path}${name}`;
    this.canonicalArn = kind === "role" ? `arn:${partition}:iam::${account}:role/${name}` : this.arn;
  }

  attach(policy: PolicyDocument | string): this {
    this.statements.push(...statementsOf(policy));
    return this;
  }

  /** Actions as in a policy, wildcards included, on every resource. */
  allow(...actions: string[]): this {
    return this.attach({ Statement: { Effect: "Allow", Action: actions, Resource: "*" } });
  }

  deny(...actions: string[]): this {
    return this.attach({ Statement: { Effect: "Deny", Action: actions, Resource: "*" } });
  }

  /** Makes it an administrator, and lifts what was denied. */
  allowAll(): this {
    this.statements = [];
    return this.allow("*");
  }

  /** New keys, which never expire unless asked to. */
  keys(options: { sessionName?: string; expiresInMs?: number } = {}): Session {
    return this.identities.issue(this, options);
  }
}

export interface InstanceProfile {
  id: string;
  name: string;
  arn: string;
  account: string;
  path: string;
  role?: Principal;
  tags: Record<string, string>;
  createdAt: Date;
}

export type ProfileOptions = PrincipalOptions & Partial<Pick<InstanceProfile, "role" | "tags">>;

export class Identities {
  readonly #principals = new Set<Principal>();
  readonly #sessions = new Map<string, Session>();
  readonly #profiles = new Map<string, InstanceProfile>();

  constructor(private readonly world: World) {}

  /** Creates the role unless it exists. */
  role(name: string, options: PrincipalOptions & Trust = {}): Principal {
    const role = this.#ensure("role", name, options);
    const { account: _account, partition: _partition, path: _path, ...trust } = options;
    Object.assign(role.trust, trust);
    return role;
  }

  /** Creates the user unless it exists. */
  user(name: string, options: PrincipalOptions = {}): Principal {
    return this.#ensure("user", name, options);
  }

  /** Lets a test name a role by ARN alone. */
  resolve(principal: Principal | string): Principal {
    if (typeof principal !== "string") return principal;
    const [, partition, account, kind, path, name] =
      /^arn:([^:]+):iam::(\d{12}):(role|user)(.*\/)([^/]+)$/.exec(principal) ?? [];
    if (!name) throw new Error(`"${principal}" is not the ARN of an IAM role or user.`);
    return this.#ensure(kind === "role" ? "role" : "user", name, { partition, account, path });
  }

  byArn(arn: string): Principal | undefined {
    return [...this.#principals].find((principal) => principal.arn === arn);
  }

  byName(kind: Principal["kind"], account: string, name: string): Principal | undefined {
    return [...this.#principals].find(
      (each) => each.kind === kind && each.account === account && each.name.toLowerCase() === name.toLowerCase(),
    );
  }

  roles(account: string): Principal[] {
    return [...this.#principals].filter((each) => each.kind === "role" && each.account === account);
  }

  delete(principal: Principal): void {
    this.#principals.delete(principal);
  }

  issue(principal: Principal, { sessionName = "lab", expiresInMs }: { sessionName?: string; expiresInMs?: number }) {
    const isRole = principal.kind === "role";
    const temporary = isRole || expiresInMs !== undefined;
    const session: Session = {
      principal,
      arn: isRole
        ? `arn:${principal.partition}:sts::${principal.account}:assumed-role/${principal.name}/${sessionName}`
        : principal.arn,
      userId: isRole ? `${principal.id}:${sessionName}` : principal.id,
      sessionName: isRole ? sessionName : "",
      accessKeyId: uniqueId(temporary ? "ASIA" : "AKIA"),
      secretAccessKey: randomBytes(30).toString("base64"),
      // The fixed part holds the characters that a signer has to escape.
      sessionToken: temporary ? `lab+/${randomBytes(47).toString("base64")}` : undefined,
      expiration: expiresInMs === undefined ? undefined : new Date(this.world.now() + expiresInMs),
    };
    this.#sessions.set(session.accessKeyId, session);
    return session;
  }

  /** Every set of keys that has been handed out. */
  get sessions(): Session[] {
    return [...this.#sessions.values()];
  }

  session(accessKeyId: string): Session | undefined {
    const session = this.#sessions.get(accessKeyId);
    return session && this.#principals.has(session.principal) ? session : undefined;
  }

  /** Named unlike its role, so that nobody gets away with guessing one from the other. */
  profileFor(role: Principal): InstanceProfile {
    const name = `profile-${role.id.slice(4).toLowerCase()}`;
    const { account, partition, path } = role;
    return this.profile(account, name) ?? this.addProfile(name, { account, partition, path, role });
  }

  addProfile(name: string, options: ProfileOptions = {}): InstanceProfile {
    const { account, partition, path } = this.#place(options);
    const arn = `arn:${partition}:iam::${account}:instance-profile${path}${name}`;
    const { role, tags = {} } = options;
    const profile = { id: uniqueId("AIPA"), name, arn, account, path, role, tags, createdAt: new Date() };
    this.#profiles.set(`${account}/${name}`, profile);
    return profile;
  }

  get profiles(): InstanceProfile[] {
    return [...this.#profiles.values()];
  }

  profile(account: string, name: string): InstanceProfile | undefined {
    return this.#profiles.get(`${account}/${name}`);
  }

  deleteProfile({ account, name }: InstanceProfile): void {
    this.#profiles.delete(`${account}/${name}`);
  }

  #place(options: PrincipalOptions): Required<PrincipalOptions> {
    const { account = this.world.account, partition = partitionOf(this.world.region).name, path = "/" } = options;
    return { account, partition, path };
  }

  #ensure(kind: Principal["kind"], name: string, options: PrincipalOptions): Principal {
    const { account, partition, path } = this.#place(options);
    const existing = this.byName(kind, account, name);
    if (existing && existing.partition !== partition) {
      throw new Error(`Account ${account} is in ${existing.partition}. Give the role in ${partition} another account.`);
    }
    const principal = existing ?? new Principal(this, kind, name, account, partition, path);
    this.#principals.add(principal);
    return principal;
  }
}
