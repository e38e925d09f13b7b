import { onTestFailed, onTestFinished, test } from "vitest";
import { Lab, type LabOptions } from "../lab/index.ts";
import { defaultBackend } from "../lab/kubernetes/pool.ts";
import { type Cli, type Files, Workspace, type WorkspaceOptions } from "./workspace.ts";

export { eksBehaviour } from "../lab/aws/eks-behaviour.ts";
export { addClusterSecurityGroup } from "../lab/aws/eks-security-group.ts";
export * from "../lab/index.ts";
export { type Command, type Result, unwrap } from "./command.ts";
export { providerExecutable } from "./providers.ts";
export { Sandbox } from "./sandbox.ts";
export { type Cli, type Plan, Workspace } from "./workspace.ts";

/** For tests with kubectl or hashicorp/kubernetes, which the embedded API cannot serve. It never skips in CI. */
export const withRealApi = test.runIf((await defaultBackend()) === "real");

export const CLIS: Cli[] = ["terraform", "terraform-oldest", "tofu"];

/** A lab that closes with the test, and says what happened in it if the test fails. */
export async function startLab(options?: LabOptions): Promise<Lab> {
  const lab = await Lab.start(options);
  onTestFinished(() => lab.close());
  onTestFailed(() => {
    const refusals = new Set(lab.clusters.all.flatMap(({ authenticator }) => authenticator.refusals));
    const lines = [...lab.record.timeline().slice(-40), ...[...refusals].map((reason) => `token refused: ${reason}`)];
    console.error(["In the lab:", ...lines].join("\n  "));
  });
  return lab;
}

/** Pass `attach: false` where it matters that Terraform installs and starts the providers itself. */
export function workspace(lab: Lab, files: Files, options?: WorkspaceOptions): Promise<Workspace> {
  // Collecting less garbage saves Terraform a fifth of its CPU time.
  const env = { GOGC: "400", ...options?.env };
  return Workspace.create(lab, files, { attach: true, ...options, env });
}
