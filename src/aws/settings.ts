import type { Agent } from "node:http";
import type { Environment } from "../support/environment.ts";

export type Service = "eks" | "sts" | "ec2" | "iam" | "elb" | "elbv2";

export interface RoleSettings {
  readonly roleArn?: string;
  readonly sessionName?: string;
  readonly durationSeconds?: number;
  readonly policy?: string;
  readonly policyArns?: readonly string[];
}

export interface AssumeRoleSettings extends RoleSettings {
  readonly roleArn: string;
  readonly externalId?: string;
  readonly sourceIdentity?: string;
  readonly tags?: Readonly<Record<string, string>>;
  readonly transitiveTagKeys?: readonly string[];
}

export interface WebIdentitySettings extends RoleSettings {
  readonly token?: string;
  readonly tokenFile?: string;
}

/** What the user gave. Anything left out comes from the environment, then from the shared files. */
export interface AwsSettings {
  readonly region?: string;
  readonly profile?: string;
  readonly accessKey?: string;
  readonly secretKey?: string;
  readonly sessionToken?: string;
  readonly configFiles?: readonly string[];
  readonly credentialsFiles?: readonly string[];
  readonly assumeRoles?: readonly AssumeRoleSettings[];
  readonly webIdentity?: WebIdentitySettings;
  readonly endpoints?: Readonly<Partial<Record<Service, string>>>;
  readonly useFipsEndpoint?: boolean;
  readonly caBundleFile?: string;
  readonly maxRetries?: number;
  /** These come from a command's flags, so advice names those and not the provider block. */
  readonly isCommand?: boolean;
}

/** Gives the HTTP agent for a URL, through a proxy or not. `ca` replaces the system's trust roots. */
export type AgentFor = (url: URL, ca: string | undefined) => Promise<Agent>;

/** The region, where the settings or the environment name one. It wins over a profile's. */
export function namedRegion(settings: AwsSettings, env: Environment): string | undefined {
  return settings.region || env.AWS_REGION || env.AWS_DEFAULT_REGION;
}
