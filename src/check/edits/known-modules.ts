// State names neither a module's source nor its inputs and outputs. The two modules that most stacks use, and that
// their users cannot edit, are recognized by what is inside them, whatever their calls are named.
import { addressIn, type Block, type Instance, type State, text } from "../state.ts";

const SUBNET_KINDS = ["public", "private", "intra", "database", "redshift", "elasticache", "outpost"];

/** The path of the terraform-aws-modules/eks that holds a block, itself or in a submodule. */
export function eksModuleOf(state: State, { path }: Block): readonly string[] | undefined {
  return [path, path.slice(0, -1)].find(
    (each) => each.length > 0 && state.block(each, "aws_eks_cluster.this") && dataplaneWaitOf(state, each),
  );
}

/** The sleep that every node group of terraform-aws-modules/eks comes after. */
export function dataplaneWaitOf(state: State, path: readonly string[]): Instance | undefined {
  return state
    .block(path, "time_sleep.this")
    ?.instances.find((sleep) => text(sleep, "triggers.certificate_authority_data"));
}

/** The output of its own module that returns a block's ids, or the block itself. */
export function outputFor(state: State, block: Block): string | undefined {
  const { path, type, name } = block;
  if (isVpcModule(state, path)) {
    if (type === "aws_subnet" && SUBNET_KINDS.includes(name)) return `${name}_subnets`;
    return { aws_vpc: "vpc_id", aws_internet_gateway: "igw_id" }[type];
  }
  if (eksModuleOf(state, block) !== path) return undefined;
  return {
    aws_eks_cluster: "cluster_name",
    aws_eks_access_policy_association: "access_policy_associations",
    aws_security_group: `${name}_security_group_id`,
  }[type];
}

function isVpcModule(state: State, path: readonly string[]): boolean {
  const secondaryRanges = "aws_vpc_ipv4_cidr_block_association.this";
  const followsRanges = (kind: string) =>
    state.block(path, `aws_subnet.${kind}`)?.recordedDependencies.includes(addressIn(path, secondaryRanges));
  return path.length > 0 && SUBNET_KINDS.some(followsRanges);
}
