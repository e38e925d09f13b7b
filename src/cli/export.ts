import { Command } from "commander";
import { reportExport } from "../aws-auth/live/export.ts";
import { printingHcl, withConnectionOptions } from "./cluster-options.ts";
import { exportAsHcl, warningsOf } from "./export-hcl.ts";

export function exportCommand(): Command {
  const command = new Command("export").description(
    "print a cluster's aws-auth as an eks_aws_auth resource with its import block; changes nothing, and exits with 2 if something cannot be declared",
  );
  return withConnectionOptions(command, "2m").action(printingHcl(reportExport, exportAsHcl, warningsOf));
}
