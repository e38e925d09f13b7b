import { readdirSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Environment } from "./command.ts";
import { hashicorpFolder, type ProviderChoice, SOURCES } from "./providers.ts";
import { type Reattachment, RunningProvider } from "./running-provider.ts";
import type { Sandbox } from "./sandbox.ts";
import { startSchemaFilter } from "./schema-filter.ts";

/** Left alone it logs every request at length, for Terraform to discard. */
const LOGGERS = ["SDK", "SDK_PROTO", "SDK_MUX", "SDK_FRAMEWORK", "SDK_HELPER_SCHEMA", "PROVIDER_AWS"];
const QUIET = Object.fromEntries(LOGGERS.map((logger) => [`TF_LOG_${logger}`, "off"]));

/**
 * The real hashicorp/aws, kept from one command to the next, and gone with the lab. Terraform would start it up to
 * four times for a command, and read the schemas of all its types.
 */
export class RunningAws {
  private constructor(
    private readonly env: Environment,
    private readonly types: Set<string>,
    private readonly reattachment: Reattachment,
  ) {}

  static async start(sandbox: Sandbox, given: Environment, choice: ProviderChoice = {}): Promise<RunningAws> {
    const folder = await hashicorpFolder("aws", choice);
    const files = readdirSync(folder, { recursive: true, encoding: "utf8" });
    const executable = join(folder, files.find((path) => path.includes("terraform-provider-aws_v")) ?? "");
    const env = withoutTerraforms(given);
    // Much of its start is garbage collection.
    const provider = new RunningProvider(executable, [], {
      cwd: sandbox.directory,
      env: { ...env, ...QUIET, GOGC: "400" },
    });
    sandbox.lab.lifetime.onEnd(() => provider.stop());
    const direct = await provider.reattachment;
    const types = new Set<string>();
    const socket = `${direct.Addr.String}-filtered`;
    const isWanted = (name: string) => !name.startsWith("aws_") || types.has(name);
    sandbox.lab.lifetime.onEnd(await startSchemaFilter({ socket, target: direct.Addr.String, executable, isWanted }));
    return new RunningAws(env, types, { ...direct, Addr: { Network: "unix", String: socket } });
  }

  hasEnvironment(env: Environment): boolean {
    return isDeepStrictEqual(this.env, withoutTerraforms(env));
  }

  /** From now on Terraform also sees the types that this text names. */
  serve(text: string): Reattachment {
    for (const [type] of text.matchAll(/\baws_\w+/g)) this.types.add(type);
    return this.reattachment;
  }
}

function withoutTerraforms(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !/^TF_(?!AWS_)/.test(name)));
}

/** A value for TF_REATTACH_PROVIDERS, for a program that runs Terraform on this HCL in the sandbox's environment. */
export async function serveAws(sandbox: Sandbox, hcl: string): Promise<string> {
  return JSON.stringify({ [SOURCES.aws]: (await RunningAws.start(sandbox, sandbox.env)).serve(hcl) });
}
