import { messageOf } from "./errors.ts";
import { listRemains } from "./inventory.ts";
import type { Suite } from "./suite.ts";
import type { Outcome } from "./terraform.ts";

const ATTEMPTS = 2;
const CLUSTER = "aws_eks_cluster.this";

type Stack = Pick<Suite, "name" | "region" | "aws" | "terraform">;

/**
 * Destroys whatever is in state, without the resources under test, since they may be what failed.
 * Gives what is left, or may be. `vpcId` is for a VPC that has already left state.
 */
export async function rescue(stack: Stack, vpcId = stack.terraform.vpcId): Promise<string[]> {
  const { aws, name, terraform } = stack;
  for (let attempt = 0; attempt < ATTEMPTS && terraform.state.size > 0; attempt++) {
    console.log("\nDestroying what the run made");
    await destroyInSteps(stack);
  }
  const remains = await listRemains(aws, name, vpcId).catch((thrown) => [`unknown, since ${messageOf(thrown)}`]);
  return [...remains, ...[...terraform.state.keys()].map((address) => `${address}, in state`)];
}

async function destroyInSteps({ name, region, terraform }: Stack): Promise<void> {
  const succeeded = ({ failure }: Outcome): boolean => {
    if (failure) console.log(failure);
    return !failure;
  };
  // These hold nothing that outlasts the cluster.
  const inCluster = [...terraform.state.keys()].filter((address) => /^(eks|kubernetes)_/.test(address));
  if (inCluster.length > 0) succeeded(await terraform.forget(inCluster));
  // A refresh would read the cluster, which may be out of reach.
  const flags = ["-refresh=false"];
  if (terraform.state.has(CLUSTER) && !succeeded(await terraform.destroy([...flags, `-target=${CLUSTER}`]))) return;
  const { vpcId } = terraform;
  if (vpcId)
    succeeded(
      await terraform.provider([
        "cleanup",
        `--cluster-name=${name}`,
        `--vpc-id=${vpcId}`,
        `--region=${region}`,
        "--delete",
      ]),
    );
  succeeded(await terraform.destroy(flags));
}
