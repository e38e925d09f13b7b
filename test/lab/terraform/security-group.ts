import { computed, defaulted, type Resource, string, UNKNOWN } from "../../../src/provider/index.ts";
import { UserError } from "../../../src/support/user-error.ts";
import { AwsError } from "../aws/errors.ts";
import type { Lab } from "../lab.ts";

const schema = {
  name: defaulted(string, "nodes", "The group's name."),
  id: computed(string, "The group's id."),
};

export const labSecurityGroup: Resource<typeof schema, Lab> = {
  name: "lab_security_group",
  description: "Stands in for aws_security_group, but fails at once where that would retry for many minutes.",
  version: 0,
  schema,
  replaceOn: ["name"],

  plan: (config, prior) => ({ ...config, id: prior?.state.id ?? UNKNOWN }),
  apply: (config, _prior, { client: lab }) => ({ state: { ...config, id: lab.ec2.addSecurityGroup(config.name).id } }),
  read: (prior, { client: lab }) => (lab.ec2.securityGroups.has(prior.state.id ?? "") ? prior : null),

  delete: ({ state }, { client: lab }) => reportingAwsErrors(() => lab.ec2.deleteSecurityGroup(state.id ?? "")),
};

export function reportingAwsErrors(work: () => void): void {
  try {
    work();
  } catch (error) {
    throw error instanceof AwsError ? new UserError(error.code, { reason: error.message }) : error;
  }
}
