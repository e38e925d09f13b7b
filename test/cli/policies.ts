import { readdirSync, readFileSync } from "node:fs";
import type { PolicyDocument } from "../lab/aws/authorization/policy.ts";

const FOLDER = new URL("../../examples/resources/eks_cluster_cleanup/", import.meta.url);

export const POLICY_FILES = readdirSync(FOLDER).filter((name) => name.endsWith(".json"));

/** A policy that we publish, filled in as Terraform's templatefile would. */
export function publishedPolicy(
  variables: { cluster_name: string; vpc_id: string; region: string },
  file = "iam-policy.json",
): PolicyDocument {
  const fill = (_: string, name: keyof typeof variables) => {
    if (!(name in variables)) throw new Error(`${file} has the variable ${name}, which the docs do not name.`);
    return variables[name];
  };
  return JSON.parse(readFileSync(new URL(file, FOLDER), "utf8").replace(/\$\{(\w+)\}/g, fill));
}
