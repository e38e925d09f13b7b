import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { describeCluster } from "../../src/aws/eks.ts";
import type { Aws } from "../../src/aws/index.ts";
import { createDependencies } from "../../src/cluster/dependencies.ts";
import { shellQuote } from "../../src/support/shell.ts";
import { ROOT } from "../build/project.ts";
import { change, create, replace, shrink } from "./apply-stages.ts";
import { announce, confirm, requireAccount } from "./consent.ts";
import { destroy } from "./destroy-stage.ts";
import { messageOf } from "./errors.ts";
import { onInterrupt } from "./interrupts.ts";
import { listRemains } from "./inventory.ts";
import { judgeSightings, type Sighting } from "./questions/identity.ts";
import { tryIncludeManagedResources } from "./questions/managed-resources.ts";
import { renderReport, summarize } from "./report.ts";
import { rescue } from "./rescue.ts";
import { Results } from "./results.ts";
import { AWS_TIMING, LAB_TIMING, ON_LAB_VARIABLE, type Suite, whileSampling } from "./suite.ts";
import { Terraform } from "./terraform.ts";

export interface RunOptions {
  readonly account: string;
  readonly region: string;
  readonly output: string;
  readonly isConfirmed: boolean;
}

const STAGES = { create, change, shrink, replace, destroy };
const NO_SUCH_VPC = "vpc-00000000000000000";
const INTERRUPTED = 130;

/** Gives the exit code. */
export async function runSuite({ account, region, output, isConfirmed }: RunOptions): Promise<number> {
  const target = { name: `eks-acceptance-${randomBytes(3).toString("hex")}`, account, region };
  const aws = openAws(region);
  const caller = await requireAccount(aws, account);
  announce(target, caller);
  if (!isConfirmed) await confirm();
  // This also shows that the final search is allowed, and loads its code: Ctrl-C ends the compiler that tsx uses.
  const taken = await listRemains(aws, target.name, NO_SUCH_VPC).catch((thrown: unknown) => {
    throw new Error(
      `Nothing was created, since the suite could not search for what a run leaves: ${messageOf(thrown)}`,
    );
  });
  if (taken.length > 0) throw new Error(`Nothing was created, since there is already a ${taken[0]}. Run it again.`);

  const folder = join(output, target.name);
  const isOnLab = process.env[ON_LAB_VARIABLE] !== undefined;
  const suite: Suite = {
    ...target,
    aws,
    partition: caller.split(":")[1] ?? "",
    terraform: await Terraform.create(folder, target),
    timing: isOnLab ? LAB_TIMING : AWS_TIMING,
    results: new Results(console.log),
    interrupt: deferInterrupts(),
  };
  console.log(`If this process is killed, finish with:\n  ${destroyCommand(folder)}`);

  const { results, terraform, interrupt } = suite;
  const { stoppedBy, vpcId } = await runStages(suite);
  const remains = await rescue(suite, vpcId);
  const names = [...caller.split("/").slice(1), folder, ROOT, homedir()];
  writeFileSync(join(folder, "report.md"), renderReport({ isOnLab, region, results, stoppedBy, remains, names }));
  console.log(`\n${summarize(results).join("\n")}\n\nThe report is ${join(folder, "report.md")}`);
  conclude(terraform, folder, remains);
  if (remains.length > 0) return 1;
  return interrupt.aborted ? INTERRUPTED : Number(!results.allHeld || stoppedBy !== undefined);
}

export async function destroyEarlierRun(folder: string): Promise<number> {
  const terraform = await Terraform.open(folder);
  const { target } = terraform;
  const aws = openAws(target.region);
  await requireAccount(aws, target.account);
  deferInterrupts();
  const remains = await rescue({ ...target, aws, terraform });
  conclude(terraform, folder, remains);
  return Number(remains.length > 0);
}

/** Never throws, so that whatever happens the stack is destroyed. */
async function runStages(suite: Suite): Promise<{ stoppedBy?: string; vpcId?: string }> {
  const { aws, name, results, interrupt } = suite;
  const sightings: Sighting[] = [];
  const ending: { stoppedBy?: string; vpcId?: string } = {};
  async function stages(): Promise<void> {
    await results.ask("managed", () => tryIncludeManagedResources(suite));
    for (const [title, stage] of Object.entries(STAGES)) {
      interrupt.throwIfAborted();
      console.log(`\nStage: ${title}`);
      ending.vpcId ??= suite.terraform.vpcId;
      await stage(suite);
    }
  }
  try {
    await whileSampling(2 * suite.timing.pollMs, async () => sightings.push(await describeCluster(aws, name)), stages);
  } catch (thrown) {
    ending.stoppedBy = interrupt.aborted ? "It was interrupted." : messageOf(thrown);
    console.log(`\nThe run stops here. ${ending.stoppedBy}`);
  }
  await results.ask("identity", () => judgeSightings(sightings));
  return ending;
}

function openAws(region: string): Aws {
  return createDependencies({ region }, process.env, () => {}).aws.in(region, new AbortController().signal);
}

function deferInterrupts(): AbortSignal {
  const interrupt = new AbortController();
  onInterrupt(() => {
    interrupt.abort();
    console.log(
      "\nInterrupted. Terraform finishes its present command, and then everything is destroyed. Please wait.",
    );
  });
  return interrupt.signal;
}

function conclude(terraform: Terraform, folder: string, remains: readonly string[]): void {
  if (remains.length === 0) {
    terraform.remove();
    console.log("All that the run made was destroyed.");
    return;
  }
  const list = remains.map((each) => `  ${each}`).join("\n");
  console.log(
    `These were NOT destroyed, and may be billed:\n${list}\nMend the cause, then run:\n  ${destroyCommand(folder)}`,
  );
}

function destroyCommand(folder: string): string {
  return `npm run acceptance -- --destroy ${shellQuote(folder)}`;
}
