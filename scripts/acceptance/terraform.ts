import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { executableName, folderIn, PLATFORM, PROVIDER_ADDRESS } from "../../src/cli/layout.ts";
import { ROOT } from "../build/project.ts";
import { program } from "../setup.mjs";

/** What the stack is called and where it is. With `stage`, these are its Terraform variables. */
export interface Target {
  readonly name: string;
  readonly account: string;
  readonly region: string;
}

export type Stage = "create" | "change" | "shrink" | "replace";

/** A line of Terraform's machine-readable output. */
interface Message {
  readonly type?: string;
  readonly "@message"?: string;
  readonly hook?: { readonly resource: { readonly addr: string } };
  readonly diagnostic?: Diagnostic;
}

export interface Diagnostic {
  readonly severity: "error" | "warning";
  readonly summary: string;
  readonly detail: string;
  readonly address?: string;
}

export interface Outcome {
  readonly diagnostics: readonly Diagnostic[];
  /** What it planned to change. */
  readonly changes: readonly string[];
  /** Undefined if it succeeded. */
  readonly failure: string | undefined;
}

/** Called as Terraform starts or finishes its work on an address. */
export type Listener = (type: "apply_start" | "apply_complete", address: string) => void;

interface State {
  readonly resources?: readonly {
    readonly mode: string;
    readonly type: string;
    readonly name: string;
    readonly instances: readonly { readonly attributes: Readonly<Record<string, unknown>> }[];
  }[];
}

/** Set by the lab to its value for TF_REATTACH_PROVIDERS. */
export const LAB_PROVIDERS_VARIABLE = "EKS_ACCEPTANCE_LAB_PROVIDERS";

const VARIABLES = "terraform.tfvars.json";
/** Settings of the user's that would point Terraform or a provider at other state, another cluster or an override. */
const FOREIGN_SETTING = /^(TF_(CLI_|VAR_|WORKSPACE|DATA_DIR|REATTACH)|KUBE|EKS_\w+_ON_DESTROY)/;

/** The stack of one run, in that run's folder, with the programs that work on it. */
export class Terraform {
  private readonly directory: string;

  private constructor(
    private readonly folder: string,
    private readonly executable: string,
  ) {
    this.directory = join(folder, "stack");
  }

  /** The provider is copied, so that a later build cannot change it under a run. */
  static async create(folder: string, target: Target): Promise<Terraform> {
    const terraform = new Terraform(folder, await program("terraform"));
    const { directory } = terraform;
    const overrides = {
      [PROVIDER_ADDRESS]: join(directory, "provider"),
      "hashicorp/aws": await pluginFolder("aws"),
      "hashicorp/kubernetes": await pluginFolder("kubernetes"),
    };
    cpSync(join(ROOT, "scripts/acceptance/stack"), directory, { recursive: true });
    cpSync(folderIn(join(ROOT, "dist/mirror")), overrides[PROVIDER_ADDRESS], { recursive: true });
    // Overrides need no `init` and no registry, and spare Terraform hashing hashicorp/aws for every command.
    const entries = Object.entries(overrides).map(([address, path]) => `    "${address}" = ${JSON.stringify(path)}\n`);
    writeFileSync(
      join(directory, "cli.tfrc"),
      `provider_installation {\n  dev_overrides {\n${entries.join("")}  }\n}\n`,
    );
    terraform.setVariables(target, "create");
    return terraform;
  }

  static async open(folder: string): Promise<Terraform> {
    if (!existsSync(join(folder, "stack", VARIABLES)))
      throw new Error(`${folder} holds no stack. Give the folder that a run printed; one that left nothing has none.`);
    return new Terraform(folder, await program("terraform"));
  }

  get target(): Target {
    const { name, account, region } = JSON.parse(readFileSync(join(this.directory, VARIABLES), "utf8"));
    return { name, account, region };
  }

  /** The attributes of each managed resource in state, by address. Of several instances, the first. */
  get state(): ReadonlyMap<string, Readonly<Record<string, unknown>>> {
    const file = join(this.directory, "terraform.tfstate");
    const { resources = [] }: State = JSON.parse((existsSync(file) && readFileSync(file, "utf8")) || "{}");
    return new Map(
      resources.flatMap(({ mode, type, name, instances: [first] }) =>
        mode === "managed" && first ? [[`${type}.${name}`, first.attributes]] : [],
      ),
    );
  }

  get vpcId(): string | undefined {
    return this.state.get("aws_vpc.this")?.id as string | undefined;
  }

  apply(stage: Stage, listener?: Listener): Promise<Outcome> {
    this.setVariables(this.target, stage);
    return this.run(this.executable, ["apply", "-json", "-auto-approve"], listener);
  }

  plan(): Promise<Outcome> {
    return this.run(this.executable, ["plan", "-json"]);
  }

  destroy(args: readonly string[] = [], listener?: Listener): Promise<Outcome> {
    return this.run(this.executable, ["destroy", "-json", "-auto-approve", ...args], listener);
  }

  forget(addresses: readonly string[]): Promise<Outcome> {
    return this.run(this.executable, ["state", "rm", "-no-color", ...addresses]);
  }

  /** One of the provider's own commands. */
  provider(args: readonly string[]): Promise<Outcome> {
    return this.run(join(this.directory, "provider", executableName()), args);
  }

  remove(): void {
    rmSync(this.directory, { recursive: true });
  }

  private setVariables(target: Target, stage: Stage): void {
    writeFileSync(join(this.directory, VARIABLES), JSON.stringify({ ...target, stage }));
  }

  private async run(executable: string, args: readonly string[], listener?: Listener): Promise<Outcome> {
    const inherited = Object.entries(process.env).filter(([name]) => !FOREIGN_SETTING.test(name));
    const own = {
      TF_CLI_CONFIG_FILE: join(this.directory, "cli.tfrc"),
      CHECKPOINT_DISABLE: "1",
      TF_REATTACH_PROVIDERS: process.env[LAB_PROVIDERS_VARIABLE],
    };
    const env = { ...Object.fromEntries(inherited), ...own };
    // Out of Ctrl-C's reach: a create that is cut short can leave something in AWS that is not in state.
    const child = spawn(executable, args, {
      cwd: this.directory,
      env,
      detached: true,
      stdio: ["ignore", "pipe", "pipe"],
    });
    const diagnostics: Diagnostic[] = [];
    const changes: string[] = [];
    const plain: string[] = [];
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on("line", (line) => {
        appendFileSync(join(this.folder, "terraform.log"), `${line}\n`);
        if (!/^\{"@level".*\}$/s.test(line)) return void plain.push(line);
        const { type, hook, diagnostic, "@message": text = "" }: Message = JSON.parse(line);
        if (diagnostic) diagnostics.push(diagnostic);
        if (type === "planned_change") changes.push(text);
        if (!hook || (type !== "apply_start" && type !== "apply_complete")) return;
        if (!hook.resource.addr.startsWith("data.aws_")) console.log(`        ${text}`);
        listener?.(type, hook.resource.addr);
      });
    }
    const [code] = await once(child, "close");
    const errors = diagnostics.filter(({ severity }) => severity === "error").map(describe);
    const failure = errors.join("\n") || plain.slice(-20).join("\n") || `${args[0]} ended with code ${code}.`;
    return { diagnostics, changes, failure: code === 0 ? undefined : failure };
  }
}

export function describe({ address, summary, detail }: Diagnostic): string {
  return [address, summary, detail].filter(Boolean).join(": ").replace(/\s+/g, " ");
}

async function pluginFolder(name: "aws" | "kubernetes"): Promise<string> {
  const versions = join(await program(`provider-${name}`), "registry.terraform.io/hashicorp", name);
  return join(versions, readdirSync(versions)[0] ?? "", PLATFORM);
}
