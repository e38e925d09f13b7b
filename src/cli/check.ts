import { Command } from "commander";
import type { CheckOptions } from "./check-run.ts";

export function checkCommand(): Command {
  return new Command("check")
    .description(
      "say from a state whether its destroy will finish, and what to change; makes no request, and exits with 2 on a finding",
    )
    .argument("[file]", "a state file (default: standard input, as from `terraform state pull`)")
    .option("--ignore <id>", "leave out the findings with this id; may be repeated", (id, ids: string[] = []) => [
      ...ids,
      id,
    ])
    .option("--json", "print the findings as JSON")
    .action(async (file: string | undefined, options: CheckOptions) =>
      (await import("./check-run.ts")).runCheck(file, options),
    );
}
