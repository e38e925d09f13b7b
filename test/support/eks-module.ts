import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { filesUnder } from "./files.ts";

/** A folder with checkouts named MODULE-VERSION. They are other people's code, and CI has none. */
export const CHECKOUTS = process.env.LAB_EKS_MODULES;

const RELEASES = { 19: "19.21.0", 20: "20.37.2", 21: "21.19.0" };
const STAND_IN = fileURLToPath(new URL("../fixtures/eks-module", import.meta.url));
const NEEDED =
  /^([^/]+\.tf|templates\/.*|modules\/(_user_data|aws-auth|fargate-profile|karpenter|.*-node-group)\/[^/]+\.tf)$/;

export interface EksModule {
  kind: "real" | "stand-in";
  major: keyof typeof RELEASES;
}

/** Points the calls of the module and its submodules at the copy that `moduleFiles` gives. */
export function withLocalSource(hcl: string): string {
  return hcl.replace(/"terraform-aws-modules\/eks\/aws(?:\/(\/[^"]+))?"(\n +version *=.*)?/g, '"./eks$1"');
}

/** The files of the module for a workspace, whose root must call it as `module "eks"`. */
export function moduleFiles({ kind, major }: EksModule): Record<string, string> {
  return kind === "real" ? realFiles(major) : standInFiles(major);
}

export function awsVersionFor({ major }: EksModule): 5 | 6 {
  return major < 21 ? 5 : 6;
}

/** One of the other modules of terraform-aws-modules, in a folder of its name. */
export function checkoutFiles(name: string, version = ""): Record<string, string> {
  return within(name, checkout(`${name}-${version}`, /^[^/]+\.tf$/));
}

function checkout(folder: string, wanted: RegExp): Record<string, string> {
  if (!CHECKOUTS) throw new Error("Set LAB_EKS_MODULES to a folder with checkouts of the modules. See docs/lab.md.");
  return filesUnder(join(CHECKOUTS, folder), (path) => wanted.test(path));
}

function realFiles(major: EksModule["major"]): Record<string, string> {
  const files = checkout(`eks-${RELEASES[major]}`, NEEDED);
  const main = files["main.tf"] ?? "";
  const [kmsSource = "", kmsVersion] = /"terraform-aws-modules\/kms\/aws"\n +version = "(.*?)"/.exec(main) ?? [];
  const encryption = major < 21 ? "cluster_encryption_config = {}" : "encryption_config = null";
  return {
    ...within("eks", { ...files, "main.tf": main.replace(kmsSource, '"../kms"') }),
    ...checkoutFiles("kms", kmsVersion),
    // The lab has no KMS, CloudWatch or OIDC issuer.
    "lab_override.tf": `module "eks" {
      ${encryption}
      create_kms_key              = false
      create_cloudwatch_log_group = false
      enable_irsa                 = false
    }`,
  };
}

function standInFiles(major: EksModule["major"]): Record<string, string> {
  const files = filesUnder(STAND_IN, (path) => !/^v\d+\.tf$/.test(path) || path === `v${major}.tf`);
  if (major === 19) files["aws-auth.tf"] = files["modules/aws-auth/main.tf"] ?? "";
  return within("eks", files);
}

function within(directory: string, files: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(files).map(([path, text]) => [join(directory, path), text]));
}
