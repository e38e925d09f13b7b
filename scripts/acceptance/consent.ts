import { createInterface } from "node:readline/promises";
import { accountOf } from "../../src/aws/arn.ts";
import type { Aws } from "../../src/aws/index.ts";
import { messageOf } from "./errors.ts";
import { ROLES } from "./inventory.ts";
import type { Target } from "./terraform.ts";

/** Gives the caller's ARN. */
export async function requireAccount(aws: Aws, account: string): Promise<string> {
  const caller = await aws.getCallerArn().catch((thrown: unknown) => {
    throw new Error(
      `There are no AWS credentials that work, so nothing was changed. Set AWS_PROFILE or the AWS_* variables.\n\n${messageOf(thrown)}`,
    );
  });
  if (accountOf(caller) !== account) {
    throw new Error(
      `The credentials are for account ${accountOf(caller)}, not ${account}, so nothing was changed. Use credentials for ${account}.`,
    );
  }
  if (caller.endsWith(":root"))
    throw new Error(
      "The root user cannot assume the suite's roles, so nothing was changed. Use a role or an IAM user.",
    );
  return caller;
}

export function announce({ name, account, region }: Target, caller: string): void {
  console.log(`As ${caller}, this creates in account ${account} and ${region}:

  - a VPC with three subnets, an internet gateway, a NAT gateway and its Elastic IP address
  - the EKS cluster ${name} with a public endpoint, at the oldest version on offer, and then again at the newest
  - ${ROLES.length} IAM roles named ${name}-*, an instance profile and a launch template
  - an Auto Scaling group of one t3.small instance, and two managed node groups with no nodes
  - a Fargate profile, and one pod on it
  - two internal load balancers, which the cluster makes

AWS bills for these until the run destroys them, which it also does after a failure or Ctrl-C.
`);
}

export async function confirm(): Promise<void> {
  if (!process.stdin.isTTY)
    throw new Error("Nothing was created. There is no terminal to ask on, so add --yes to go ahead.");
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await terminal.question('Type "yes" to go ahead: ').finally(() => terminal.close());
  if (answer.trim() !== "yes") throw new Error("Nothing was created.");
}
