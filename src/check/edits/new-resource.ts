import { block, quote } from "../../support/hcl.ts";
import { PROVIDER_ADDRESS } from "../../support/provider-address.ts";
import { regionOf } from "../stack.ts";
import { type Block, type Instance, type State, unique } from "../state.ts";
import { addressOf, addTo, type Site, sourceOf, step } from "./steps.ts";

const OUR_TYPES = ["eks_cluster_cleanup", "eks_finalizer_wait", "eks_aws_auth", "eks_eni_cleanup"];

/** `this` for a state's only cluster, and otherwise a name after the cluster's block, or after the cluster. */
export function labelFor(state: State, type: string, scope: readonly string[], cluster: Site | string): string {
  const isOnly = typeof cluster !== "string" && state.all("aws_eks_cluster").length === 1;
  const words = typeof cluster === "string" ? cluster : addressOf(cluster).replace(/\b(module|aws_eks_cluster)\./g, "");
  let label = isOnly ? "this" : words.replace(/\W|^(?=\d)/g, "_");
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
  const ours = state.all(...OUR_TYPES);
  const scopes = unique(ours.map(({ block }) => String(block.path)));
  const source = /"([\w.:/-]+)"/.exec(ours[0]?.block.provider ?? "")?.[1] ?? PROVIDER_ADDRESS;
  const requirement = step(
    `Add to required_providers in ${sourceOf(path)}, unless it is there, and run \`terraform init\`:`,
    `eks = { source = ${quote(source)} }`,
  );
  return [
    ...(scopes.includes(String(path)) ? [] : [requirement]),
    addTo(path, block(`resource "${type}" "${name}"`, values)),
    ...(ours.length > 0 ? [] : ['If provider "aws" has a profile or assume_role, give provider "eks" the same.']),
  ];
}
