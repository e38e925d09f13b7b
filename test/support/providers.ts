import { existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { type ProviderName, program } from "../../scripts/setup.mjs";
import { LAB_PROVIDER } from "../lab/terraform/provider.ts";

const EKS_PROVIDER = "terraform.local/local/eks";
export const BUILT_MIRROR = fileURLToPath(new URL("../../dist/mirror", import.meta.url));

export const SOURCES = {
  eks: EKS_PROVIDER,
  lab: LAB_PROVIDER,
  aws: "hashicorp/aws",
  cloudinit: "hashicorp/cloudinit",
  helm: "hashicorp/helm",
  http: "hashicorp/http",
  kubernetes: "hashicorp/kubernetes",
  null: "hashicorp/null",
  time: "hashicorp/time",
  tls: "hashicorp/tls",
};
export type ProviderKey = keyof typeof SOURCES;

/** The providers that some HCL uses. */
export function providersIn(hcl: string): ProviderKey[] {
  return (Object.keys(SOURCES) as ProviderKey[]).filter(
    (name) =>
      hcl.includes(`${SOURCES[name]}"`) || new RegExp(`(resource|data|ephemeral|provider)\\s+"${name}["_]`).test(hcl),
  );
}

export function requiredProviders(names: ProviderKey[]): string {
  const lines = names.map((name) => `    ${name} = { source = "${SOURCES[name]}" }\n`);
  return `terraform {\n  required_providers {\n${lines.join("")}  }\n}\n`;
}

export interface ProviderChoice {
  /** The filesystem mirror that holds the eks provider. Default: dist/mirror. */
  mirror?: string;
  /** The major version of hashicorp/aws. Default 6. */
  awsVersion?: 5 | 6;
}

/** Links a provider into a mirror. The lab's own needs none, since Terraform attaches to it. */
export async function addToMirror(mirror: string, name: ProviderKey, choice: ProviderChoice): Promise<void> {
  if (name === "lab") return;
  if (name === "eks") return link(join(choice.mirror ?? BUILT_MIRROR, EKS_PROVIDER), join(mirror, EKS_PROVIDER));
  const source = await hashicorpFolder(name, choice);
  for (const host of ["registry.terraform.io", "registry.opentofu.org"])
    link(source, join(mirror, host, SOURCES[name]));
}

/** The folder that holds the pinned version of one of HashiCorp's providers. */
export async function hashicorpFolder(
  name: Exclude<ProviderKey, "eks" | "lab">,
  choice: ProviderChoice,
): Promise<string> {
  const pin: ProviderName = name === "aws" && choice.awsVersion === 5 ? "aws-5" : name;
  return join(await program(`provider-${pin}`), "registry.terraform.io", SOURCES[name]);
}

/** Terraform follows a link only at the last level of a mirror. */
function link(source: string, target: string): void {
  for (const version of readdirSync(source)) {
    if (existsSync(join(target, version))) continue;
    mkdirSync(join(target, version), { recursive: true });
    for (const platform of readdirSync(join(source, version))) {
      symlinkSync(join(source, version, platform), join(target, version, platform));
    }
  }
}

/** The provider's executable in the built mirror, for tests of its commands. */
export function providerExecutable(): string {
  const directory = join(BUILT_MIRROR, EKS_PROVIDER);
  const file = readdirSync(directory, { recursive: true, encoding: "utf8" }).find((path) =>
    /terraform-provider-eks_v[\d.]+(\.exe)?$/.test(path),
  );
  if (!file) throw new Error(`There is no provider in ${directory}. Build it first.`);
  return join(directory, file);
}
