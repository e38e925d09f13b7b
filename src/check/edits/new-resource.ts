import { block, quote } from "../../support/hcl.ts";
import { PROVIDER_ADDRESS } from "../../support/provider-address.ts";
import { regionOf } from "../stack.ts";
import { type Block, type Instance, type State, unique } from "../state.ts";
import { addressOf, addTo, type Site, sourceOf, step } from "./steps.ts";

/** `this` for a state's only cluster, and otherwise a name after the cluster's block. */
export function labelFor(state: State, type: string, scope: readonly string[], cluster: Site | string): string {
  const isOnly = typeof cluster === "string" || state.all("aws_eks_cluster").length === 1;
  let label = isOnly
    ? "this"
    : addressOf(cluster)
        .replace(/\b(module|aws_eks_cluster)\./g, "")
        .replaceAll(".", "_");
  while (state.block(scope, `${type}.${label}`)) label += "_2";
  return label;
}

/** Stated outright, because the provider may be new to the stack and have no region, or another. */
export function regionArgument(cluster: Instance | undefined): { region?: string } {
  const region = cluster && regionOf(cluster);
  return region ? { region: quote(region) } : {};
}

export function addResource(
  state: State,
  { path, type, name }: Pick<Block, "path" | "type" | "name">,
  values: Readonly<Record<string, string | undefined>>,
): string[] {
  const ours = state.all(
    "eks_cluster_cleanup",
    "eks_finalizer_wait",
    "eks_aws_auth",
    "eks_eni_cleanup",
    "data.eks_cluster_ready",
  );
  const scopes = unique(ours.map(({ block }) => String(block.path)));
  const source = /"([\w.:/-]+)"/.exec(ours[0]?.block.provider ?? "")?.[1] ?? PROVIDER_ADDRESS;

  return [
    ...(scopes.includes(String(path))
      ? []
      : [
          step(
            `Add to required_providers in ${sourceOf(path)}, and run \`terraform init\`:`,
            `eks = { source = ${quote(source)} }`,
          ),
        ]),
    addTo(path, block(`resource "${type}" "${name}"`, values)),
    ...(ours.length > 0 ? [] : ['If provider "aws" has a profile or assume_role, give provider "eks" the same.']),
  ];
}
