// Applies and destroys with this platform's zip, through the `terraform` on PATH. It also has to run on Windows, where
// the tests' sandbox cannot.
import { deepStrictEqual } from "node:assert";
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { PROVIDER_ADDRESS } from "../src/cli/layout.ts";
import { Lab } from "../test/lab/index.ts";
import { ROOT } from "./build/project.ts";

const mirror = resolve(process.argv[2] ?? join(ROOT, "release"), "mirror");

async function applyAndDestroy(lab: Lab, directory: string): Promise<void> {
  const cluster = await lab.createCluster("demo");
  const { arn } = lab.iam.role("nodes");
  const keys = lab.deployer.keys();
  writeFileSync(
    join(directory, "main.tf"),
    `terraform {
      required_providers {
        eks = { source = "${PROVIDER_ADDRESS}" }
      }
    }
    data "eks_cluster_ready" "this" {
      name = "demo"
    }
    resource "eks_aws_auth" "this" {
      cluster_name = data.eks_cluster_ready.this.name
      node_roles   = ["${arn}"]
    }`,
  );
  const env = {
    PATH: process.env.PATH,
    SystemRoot: process.env.SystemRoot,
    ...Object.fromEntries(["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"].map((name) => [name, directory])),
    CHECKPOINT_DISABLE: "1",
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_ENDPOINT_URL: lab.aws.url,
    AWS_REGION: lab.region,
    AWS_ACCESS_KEY_ID: keys.accessKeyId,
    AWS_SECRET_ACCESS_KEY: keys.secretAccessKey,
    AWS_SESSION_TOKEN: keys.sessionToken,
  };
  async function terraform(...args: string[]): Promise<void> {
    console.log((await promisify(execFile)("terraform", [...args, "-no-color"], { cwd: directory, env })).stdout);
  }

  await terraform("init", `-plugin-dir=${mirror}`);
  await terraform("apply", "-auto-approve");
  deepStrictEqual(Object.keys(cluster.awsAuth.mappings.roles), [arn], "The apply did not map the role.");
  await terraform("destroy", "-auto-approve");
  deepStrictEqual(cluster.awsAuth.content, undefined, "The destroy left aws-auth.");
}

const lab = await Lab.start({ backend: "embedded" });
const directory = mkdtempSync(join(tmpdir(), "eks-release-"));
try {
  await applyAndDestroy(lab, directory);
} catch (error) {
  console.error(`The zip in ${mirror} does not work. ${error instanceof Error ? error.message : error}`);
  process.exitCode = 1;
} finally {
  await lab.close();
  rmSync(directory, { recursive: true, force: true, maxRetries: 3 });
}
