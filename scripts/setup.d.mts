export type ProviderName = "aws" | "aws-5" | "cloudinit" | "helm" | "http" | "kubernetes" | "null" | "time" | "tls";

export type ProgramName =
  | "terraform"
  | "terraform-any"
  | "terraform-oldest"
  | "tofu"
  | "kube-apiserver"
  | "kube-controller-manager"
  | "etcd"
  | "kubectl"
  | "node-oldest"
  | "node-lts"
  | "aws"
  | "actionlint"
  | "gpg"
  | "unzip"
  | "terragrunt"
  | `provider-${ProviderName}`;

/** The absolute path of an executable, or of a provider's filesystem mirror. Installs it when it has to. */
export function program(name: ProgramName): Promise<string>;

/** Whether the pin is in .tools/ already. */
export function isInstalled(name: ProgramName): boolean;

/** A program is neither on PATH nor installable. The message says what to install. */
export class UnavailableError extends Error {}
