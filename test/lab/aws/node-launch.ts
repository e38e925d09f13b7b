import type { World } from "../world.ts";
import { versionOf } from "./ec2/launch-templates.ts";
import { AwsError } from "./errors.ts";
import type { Instance, LaunchTemplate } from "./network.ts";
import type { Call, Params } from "./service.ts";

/** What a launch template and a subnet decide about the instance of a node. */
export type Launch = Partial<Pick<Instance, "profile" | "securityGroupIds" | "subnetId">>;

export interface TemplateReference {
  id?: string;
  name?: string;
  version?: string;
}

export function templateOf({ ec2 }: World, { id, name }: TemplateReference): LaunchTemplate {
  const template = [...ec2.launchTemplates.values()].find((each) => (id ? each.id === id : each.name === name));
  if (!template) throw new AwsError(400, "ValidationError", `The launch template ${id ?? name} does not exist.`);
  return template;
}

const FREE_PLAN_TYPES = ["t3.micro", "t3.small", "t4g.micro", "t4g.small", "c7i-flex.large", "m7i-flex.large"];

/** AWS accepts the group and fails it minutes later. The lab refuses it at once. */
export function requireLaunchable({ ec2 }: World, types: string[]): void {
  const refused = types.find((type) => ec2.freePlan && !FREE_PLAN_TYPES.includes(type));
  if (!refused) return;
  const message = `The specified instance type ${refused} is not eligible for Free Tier.`;
  throw new AwsError(400, "InvalidParameterCombination", message);
}

export function instanceTypeIn(world: World, reference: TemplateReference): string | undefined {
  return versionOf(templateOf(world, reference), reference.version ?? "$Default").data.InstanceType;
}

export function launchFrom({ world, account }: Call, reference: TemplateReference, subnetId?: string): Launch {
  const { data } = versionOf(templateOf(world, reference), reference.version ?? "$Default");
  const { IamInstanceProfile: profile, SecurityGroupId = [], NetworkInterface = [] } = data;
  return {
    subnetId,
    profile: world.iam.profile(account, profile?.Name ?? profile?.Arn?.split("/").at(-1)),
    securityGroupIds: [...SecurityGroupId, ...NetworkInterface.flatMap((each: Params) => each.SecurityGroupId ?? [])],
  };
}
