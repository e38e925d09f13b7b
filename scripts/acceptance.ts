import { resolve } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import { isAccountId } from "../src/aws/arn.ts";
import { checkRegion } from "../src/resources/arguments.ts";
import { messageOf } from "./acceptance/errors.ts";
import { destroyEarlierRun, runSuite } from "./acceptance/run.ts";

interface Options {
  readonly account?: string;
  readonly region?: string;
  readonly lab?: boolean;
  readonly yes?: boolean;
  readonly output?: string;
  readonly destroy?: string;
}

function checked(isValid: (text: string) => boolean, expected: string): (text: string) => string {
  return (text) => {
    if (!isValid(text)) throw new InvalidArgumentError(`Give ${expected}.`);
    return text;
  };
}

// npm runs a script in the project's root, wherever it was typed.
const path = (text: string): string => resolve(process.env.INIT_CWD ?? "", text);
const isRegion = (text: string): boolean => checkRegion(text) === undefined;

const command: Command = new Command("npm run acceptance --")
  .description("Builds a throwaway EKS cluster, checks the provider's promises on it, and destroys it.")
  .option("--account <id>", "the only AWS account that it may use", checked(isAccountId, "12 digits"))
  .option("--region <region>", "where to build", checked(isRegion, "a region such as us-west-2"))
  .option("--yes", "do not ask before creating anything")
  .option("--output <folder>", "where each run gets a folder (default: acceptance-runs)", path)
  .addOption(new Option("--lab", "run on the local lab instead of AWS").conflicts(["account", "region"]))
  .addOption(
    new Option("--destroy <folder>", "only destroy what the run in that folder left")
      .argParser(path)
      .conflicts(["account", "region", "lab", "output"]),
  );

async function main({ account, region, lab, yes, destroy, output = resolve("acceptance-runs") }: Options) {
  if (destroy) return destroyEarlierRun(destroy);
  if (lab) return (await import("./acceptance/lab.ts")).runOnLab(output);
  if (!account || !region) command.error("Give --account and --region to run on AWS, or --lab to run on the lab.");
  return runSuite({ account, region, output, isConfirmed: yes === true });
}

const code = await main(command.parse().opts<Options>()).catch((thrown: unknown) => {
  console.error(messageOf(thrown));
  return 1;
});
// Idle connections would keep the process alive.
process.stdout.write("", () => process.exit(code));
