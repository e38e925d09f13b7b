import { Command } from "commander";
import { checkClusterName, timeout } from "../resources/arguments.ts";
import { vpcId } from "../resources/ec2-ids.ts";
import type { CleanupOptions } from "./cleanup-run.ts";
import { checked, withIdentityOptions } from "./cluster-options.ts";

export function cleanupCommand(): Command {
  const command = new Command("cleanup")
    .description(
      "list the instances, load balancers, security groups and interfaces that a cluster's controllers left in a VPC; changes nothing without --delete",
    )
    .requiredOption("--cluster-name <name>", "the cluster's name", checked(checkClusterName))
    .requiredOption("--vpc-id <id>", "the cluster's VPC", checked(vpcId.check));
  return withIdentityOptions(command)
    .option("--delete", "delete them, provided that the cluster is gone")
    .option("--json", "print the result as JSON")
    .option(
      "--timeout <duration>",
      "how long to keep trying (default: 2m, or 30m with --delete)",
      checked(timeout.check),
    )
    .action(async (options: CleanupOptions) => {
      await (await import("./cleanup-run.ts")).runCleanup(options);
    });
}
