import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { type ProgramName, program } from "../../scripts/setup.mjs";
import { Principal } from "../lab/aws/identities.ts";
import type { Cluster, Keys, Lab } from "../lab/index.ts";
import { removeOnProcessEnd } from "../lab/tether.ts";
import { Command, type Environment, type Result } from "./command.ts";

const HOSTS_PRELOAD = fileURLToPath(new URL("hosts.cjs", import.meta.url));
const SHARED_CODE_CACHE = fileURLToPath(new URL("../../dist/code-cache", import.meta.url));

export const NODE_ENVIRONMENT = {
  NODE_OPTIONS: `--require ${JSON.stringify(HOSTS_PRELOAD)}`,
  // Every home is new, so without this each test would start the provider cold.
  EKS_PROVIDER_CACHE_DIR: SHARED_CODE_CACHE,
};

export interface SandboxOptions {
  /** Whose keys are in the environment. Default: the lab's deployer. Null: nobody's. */
  caller?: Principal | Keys | null;
  /** The `node` on PATH, where there is nothing else. Default: the one that runs the tests. Null: none. */
  node?: "node-oldest" | "node-lts" | null;
  /** Added to the environment. `undefined` takes a variable out. */
  env?: Environment;
}

/** A home and an environment in which programs know of the lab and nothing of this machine. Goes with the lab. */
export class Sandbox {
  /** Short, because Unix sockets are made beneath it. */
  readonly root = mkdtempSync(join(tmpdir(), "eks-lab-"));
  readonly directory = join(this.root, "work");
  readonly home = join(this.root, "home");
  /** Changes apply to the commands started afterwards. */
  readonly env: Environment;
  readonly #commands: Command[] = [];

  protected constructor(
    readonly lab: Lab,
    private readonly options: SandboxOptions,
  ) {
    const removal = removeOnProcessEnd(this.root);
    for (const name of ["work", "home", "tmp", "bin"]) mkdirSync(join(this.root, name));
    const { certificateAuthority } = lab.aws;
    // Terraform hides what a provider prints, so Node's warnings are collected from every process.
    const warnings = this.file("node-warnings", "");
    this.env = {
      PATH: join(this.root, "bin"),
      HOME: this.home,
      TMPDIR: join(this.root, "tmp"),
      ...NODE_ENVIRONMENT,
      NODE_REDIRECT_WARNINGS: warnings,
      LAB_HOSTS_FILE: this.file("hosts", ""),
      CHECKPOINT_DISABLE: "1",
      AWS_EC2_METADATA_DISABLED: "true",
      AWS_ENDPOINT_URL: lab.aws.url,
      AWS_REGION: lab.region,
      AWS_CA_BUNDLE: certificateAuthority && this.file("aws-ca.pem", certificateAuthority),
    };
    this.actAs(options.caller === undefined ? lab.deployer : options.caller);
    Object.assign(this.env, options.env);

    lab.lifetime.onEnd(async () => {
      for (const command of this.#commands) command.kill();
      await Promise.allSettled(this.#commands.map(({ result }) => result));
      const warned = readFileSync(warnings, "utf8");
      rmSync(this.root, { recursive: true, force: true, maxRetries: 3 });
      removal.cancel();
      if (warned) throw new Error(`A program printed a warning of Node's:\n${warned}`);
    });
  }

  static async open(lab: Lab, options: SandboxOptions = {}): Promise<Sandbox> {
    const sandbox = new Sandbox(lab, options);
    await sandbox.linkNode();
    return sandbox;
  }

  actAs(caller: Principal | Keys | null): void {
    const keys = caller instanceof Principal ? caller.keys() : caller;
    this.env.AWS_ACCESS_KEY_ID = keys?.accessKeyId;
    this.env.AWS_SECRET_ACCESS_KEY = keys?.secretAccessKey;
    this.env.AWS_SESSION_TOKEN = keys?.sessionToken;
  }

  /** Writes a file under the root, such as "home/.aws/config", and returns its full path. */
  file(path: string, content: string): string {
    const full = join(this.root, path);
    mkdirSync(dirname(full), { recursive: true });
    writeFileSync(full, content);
    return full;
  }

  /** From now on these host names, and no others, resolve to loopback for Node.js programs, running ones included. */
  resolveNames(...names: string[]): void {
    this.file("hosts", names.join("\n").toLowerCase());
  }

  /** Writes the default kubeconfig. `user` is such as `{ token }` or `{ exec }`. */
  kubeconfig(cluster: Cluster, user: object): string {
    const access = { server: cluster.endpoint, "certificate-authority-data": btoa(cluster.certificateAuthority) };
    const config = {
      apiVersion: "v1",
      kind: "Config",
      clusters: [{ name: "lab", cluster: access }],
      users: [{ name: "lab", user }],
      contexts: [{ name: "lab", context: { cluster: "lab", user: "lab" } }],
      "current-context": "lab",
    };
    return this.file("home/.kube/config", JSON.stringify(config));
  }

  /** What programs have left in TMPDIR. */
  temporaryFiles(): string[] {
    return readdirSync(join(this.root, "tmp"));
  }

  spawn(executable: string, args: string[], env: Environment = {}): Command {
    if (this.lab.lifetime.ended) throw new Error("The lab has closed.");
    const command = new Command(executable, args, { cwd: this.directory, env: { ...this.env, ...env } });
    this.#commands.push(command);
    return command;
  }

  /** Runs a program from the catalog, such as kubectl, whatever its exit code. */
  async exec(name: ProgramName, args: string[], env: Environment = {}): Promise<Result> {
    return this.spawn(await program(name), args, env).result;
  }

  protected async linkNode(): Promise<void> {
    const { node } = this.options;
    if (node !== null) symlinkSync(node ? await program(node) : process.execPath, join(this.root, "bin", "node"));
  }
}
