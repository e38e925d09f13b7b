import {
  GetInstanceProfileCommand,
  GetRoleCommand,
  GetUserCommand,
  IAMClient,
  type Role,
  type User,
} from "@aws-sdk/client-iam";
import { type Aws, callsOf } from "./calls.ts";
import { unlessNotFound } from "./errors.ts";

export const iam = callsOf("iam", IAMClient);
const GET_INSTANCE_PROFILE = iam("GetInstanceProfile", GetInstanceProfileCommand);
const GET_ROLE = iam("GetRole", GetRoleCommand);
const GET_USER = iam("GetUser", GetUserCommand);

export async function getInstanceProfileRoles(aws: Aws, profileArn: string): Promise<string[] | undefined> {
  const InstanceProfileName = profileArn.split("/").at(-1);
  const reply = await unlessNotFound(aws.send(GET_INSTANCE_PROFILE, { InstanceProfileName }));
  return reply?.InstanceProfile?.Roles?.flatMap((role) => role.Arn ?? []);
}

/** A role or user in the caller's account. Its ARN includes its path. */
export async function getPrincipal(aws: Aws, type: "role" | "user", name: string): Promise<Role | User | undefined> {
  return type === "role"
    ? (await aws.send(GET_ROLE, { RoleName: name })).Role
    : (await aws.send(GET_USER, { UserName: name })).User;
}
