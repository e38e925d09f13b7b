import { Command } from "commander";
import { reportMigration } from "../access-entries/live/report.ts";
import { migrationAsHcl, warningsOf } from "./access-entries-hcl.ts";
import { printingHcl, withConnectionOptions } from "./cluster-options.ts";

export function accessEntriesCommand(): Command {
  const command = new Command("access-entries").description(
    "print the access entries that would replace a cluster's aws-auth, as HCL with import blocks; changes nothing, and exits with 2 if something cannot move",
  );
  return withConnectionOptions(command, "2m").action(printingHcl(reportMigration, migrationAsHcl, warningsOf));
}
