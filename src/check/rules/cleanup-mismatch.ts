import { quote } from "../../support/hcl.ts";
import { shellQuote } from "../../support/shell.ts";
import { cleanupsOf, clustersWithoutCleanup, unmatchedCleanups } from "../cleanups.ts";
import { vpcExpression } from "../edits/expressions.ts";
import { setIn, siteOf, step } from "../edits/steps.ts";
import type { Problem, Rule } from "../finding.ts";
import { accountIdOf, type ManagedCluster, regionOf, vpcOf } from "../stack.ts";
import { type Instance, type State, text } from "../state.ts";

export const cleanupMismatch: Rule = {
  id: "cleanup-mismatch",
  *judge(stack) {
    const { state } = stack;
    const unmatched = new Set(unmatchedCleanups(stack));
    for (const cluster of stack.managedClusters) {
      for (const cleanup of cleanupsOf(cluster)) yield* compare(state, cleanup, cluster);
    }
    for (const { cluster, misnamed } of clustersWithoutCleanup(stack)) {
      if (misnamed && unmatched.delete(misnamed)) yield* compare(state, misnamed, cluster);
    }
    for (const cleanup of unmatched) {
      if (state.where("aws_vpc", "id", text(cleanup, "vpc_id")).length === 0) {
        yield { note: `The cluster of ${cleanup.address} is not in this state. It has to be destroyed first.` };
        continue;
      }
      yield {
        concerns: [cleanup],
        message:
          "This state has the cleanup and its VPC, but not its cluster. The cluster's own destroy will fail on the security groups that leftovers hold, before this cleanup ever runs.",
        fix: [
          `Delete ${cleanup.block.address} from this configuration, which deletes nothing in AWS while the cluster exists. Then run check on the cluster's state, which prints the cleanup to add there.`,
        ],
      };
    }
  },
};

function* compare(state: State, cleanup: Instance, cluster: ManagedCluster): Iterable<Problem> {
  const { resource } = cluster;
  const expected = {
    cluster_name: cluster.name,
    region: regionOf(resource),
    vpc_id: vpcOf(cluster),
    account_id: accountIdOf(resource),
  };
  const wrong = Object.entries(expected).flatMap(([name, value]) => {
    const actual = text(cleanup, name);
    return value && actual && actual !== value ? { name, value, actual } : [];
  });
  if (wrong.length === 0) return;

  const values = wrong
    .filter(({ name }) => name !== "account_id")
    .map(({ name, value }) => [
      name,
      name === "vpc_id" ? vpcExpression(state, cleanup.block.path, value) : quote(value),
    ]);
  const fix: string[] = [];
  if (values.length > 0) {
    const site = siteOf(cleanup.block);
    const edit = Object.fromEntries(values);
    const forOne = `Change the expressions of ${cleanup.block.address} so that ${cleanup.address} alone gets:`;
    fix.push(
      cleanup.block.instances.length === 1
        ? setIn(site, edit)
        : step(forOne, values.map((pair) => pair.join(" = ")).join("\n")),
    );
  }
  // Replacing it would sweep for the name and place that it has now, which may be those of another deleted cluster.
  const credentials =
    values.length < wrong.length ? 'Give provider "eks" the profile or assume_role of provider "aws". ' : "";
  fix.push(
    step(
      `${credentials}Before you apply, have Terraform forget the cleanup, so that it does not sweep the wrong place:`,
      `terraform state rm ${shellQuote(cleanup.address)}`,
    ),
  );

  const differences = wrong.map(
    ({ name, value, actual }) => `${name} is ${quote(actual)} where the cluster's is ${quote(value)}`,
  );
  yield {
    concerns: [cleanup, resource],
    message: `The cleanup's ${differences.join(", and its ")}. It will look in the wrong place, and leave what the cluster's controllers made.`,
    fix,
  };
}
