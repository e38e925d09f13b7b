import { Command } from "commander";
import { STAGE_NAMES } from "../../cluster/advice.ts";
import type { Cluster } from "../../cluster/cluster.ts";
import { millisecondsOf } from "../../resources/arguments.ts";
import { type ConnectionOptions, openCluster, withConnectionOptions } from "../cluster-options.ts";
import { type DoctorReport, failedToStart, runChecks, type StageResult } from "./checks.ts";

interface DoctorOptions extends ConnectionOptions {
  readonly json?: boolean;
}

export function doctorCommand(): Command {
  const command = new Command("doctor").description(
    "find the first thing between here and a cluster that fails, check its aws-auth and try a write as a dry run; changes nothing",
  );
  return withConnectionOptions(command, "10s")
    .option("--json", "print the result as JSON")
    .action(async (options: DoctorOptions) => {
      const { region, result } = await check(options);
      const report = options.json
        ? JSON.stringify({ cluster: options.clusterName, region, ...result }, null, 2)
        : conclusion(result);
      // A request that got no answer would keep the process alive.
      process.stdout.write(`${report}\n`, () => process.exit(result.ok ? 0 : 1));
    });
}

async function check(options: DoctorOptions): Promise<{ region: string | null; result: DoctorReport }> {
  const onResult = options.json ? () => {} : printStage;
  let cluster: Cluster;
  try {
    cluster = await openCluster(options.clusterName, options);
  } catch (error) {
    return { region: null, result: failedToStart(error, onResult) };
  }
  if (!options.json) console.log(`Checking ${cluster.label}`);
  return { region: cluster.region, result: await runChecks(cluster, millisecondsOf(options.timeout), onResult) };
}

function printStage({ stage, ok, detail }: StageResult): void {
  const name = stage === "aws-auth" || stage === "write" ? stage : STAGE_NAMES[stage];
  console.log(`  ${ok ? "ok    " : "FAILED"}  ${name}${detail ? `: ${detail}` : ""}`);
}

function conclusion({ failure, findings }: DoctorReport): string {
  const found = findings.map(({ key, line, message, fix }) => `\n${key}, line ${line}: ${message}\n  Fix: ${fix}`);
  return [...found, failure ? `\nFix: ${failure.fix}` : "\nThe cluster answers, and lets this identity in."].join("\n");
}
