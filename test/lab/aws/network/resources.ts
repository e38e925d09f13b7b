import { randomBytes } from "node:crypto";
import type { InstanceProfile } from "../identities.ts";

export type Tags = Record<string, string>;

export interface Location {
  account: string;
  region: string;
}

export interface Placement extends Location {
  vpcId: string;
}

/** Tests may change any field of a resource, to tag or protect it for example. */
export interface Resource extends Location {
  id: string;
  tags: Tags;
  /** Run by an AWS service, as in Auto Mode: listed only with IncludeManagedResources, and not the caller's to delete. */
  managed?: boolean;
}

export interface Vpc extends Resource {
  cidr: string;
  /** By the names that DescribeVpcAttribute takes. */
  attributes: Record<string, boolean>;
}

export interface Subnet extends Resource, Placement {
  cidr: string;
  zone: string;
  mapPublicIpOnLaunch: boolean;
}

export interface Instance extends Resource, Placement {
  instanceType: string;
  zone: string;
  subnetId?: string;
  securityGroupIds: string[];
  privateIp: string;
  privateDnsName: string;
  state: "pending" | "running" | "stopped" | "shutting-down" | "terminated";
  terminationProtection: boolean;
  /** It refuses termination too, though `disableApiTermination` says false. */
  stopProtection: boolean;
  profile?: InstanceProfile;
  launchedAt: Date;
  /** When it began to shut down, as `Date.now()`. */
  stoppedAt?: number;
}

/** One source or destination on one range of ports. */
export interface Permission {
  egress: boolean;
  protocol: string;
  fromPort?: number;
  toPort?: number;
  cidrIpv4?: string;
  cidrIpv6?: string;
  prefixListId?: string;
  referencedGroupId?: string;
  description?: string;
}

export interface SecurityGroupRule extends Resource, Permission {
  groupId: string;
}

export interface SecurityGroup extends Resource, Placement {
  name: string;
  description: string;
  rules: SecurityGroupRule[];
}

export interface NetworkInterface extends Resource, Placement {
  subnetId: string;
  securityGroupIds: string[];
  description: string;
  status: "available" | "in-use" | "attaching" | "detaching";
  attachment?: { instanceId?: string; status: "attaching" | "attached" | "detaching"; deleteOnTermination?: boolean };
  interfaceType: string;
  /** The trunk that keeps a branch interface in use. */
  trunkId?: string;
  requesterId?: string;
  requesterManaged: boolean;
}

export interface Volume extends Resource {
  zone: string;
  sizeGiB: number;
  createdAt: Date;
  /** Where it is attached. */
  instanceId?: string;
  /** It goes with that instance. */
  deleteOnTermination?: boolean;
}

export interface LaunchTemplateVersion {
  number: number;
  description?: string;
  /** `LaunchTemplateData` as it was sent, such as `{ ImageId, SecurityGroupId: [...] }`. */
  // biome-ignore lint/suspicious/noExplicitAny: the lab stores whatever it is given
  data: Record<string, any>;
}

export interface LaunchTemplate extends Resource {
  name: string;
  defaultVersion: number;
  versions: LaunchTemplateVersion[];
  createdAt: Date;
}

export const resourceId = (prefix: string) => `${prefix}-0${randomBytes(8).toString("hex")}`;
