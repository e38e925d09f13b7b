import { canonicalArn } from "../aws/arn.ts";
import { type Cluster, membersOf } from "./stack.ts";
import { type Instance, type State, text, texts, valuesAt } from "./state.ts";

export function administratorsOf(cluster: Cluster): Instance[] {
  return membersOf(cluster, "aws_eks_access_policy_association").filter((association) =>
    text(association, "policy_arn")?.endsWith("/AmazonEKSClusterAdminPolicy"),
  );
}

/** The administrator policies that Terraform itself may rely on. */
export function terraformsAccess(state: State, cluster: Cluster): Instance[] {
  const administrators = administratorsOf(cluster);
  const callers = state.all("data.aws_caller_identity").flatMap((caller) => texts(caller, "arn").map(canonicalArn));
  if (callers.length > 0) {
    return administrators.filter((association) =>
      callers.includes(canonicalArn(text(association, "principal_arn") ?? "")),
    );
  }
  const { resource } = cluster;
  const isCreatorShutOut =
    resource && valuesAt(resource, "access_config.bootstrap_cluster_creator_admin_permissions").includes(false);
  return isCreatorShutOut ? administrators : [];
}
