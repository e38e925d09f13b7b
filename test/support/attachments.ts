import type { Environment, Result } from "./command.ts";
import { type ProviderChoice, type ProviderKey, SOURCES } from "./providers.ts";
import { RunningAws } from "./running-aws.ts";
import type { Reattachment } from "./running-provider.ts";
import { NODE_ENVIRONMENT, type Sandbox, type SandboxOptions } from "./sandbox.ts";
import { WITH_CLOCK } from "./time.ts";
import { WarmProvider } from "./warm-provider.ts";

/** A Terraform command that is about to run. */
interface Invocation {
  args: string[];
  env: Environment;
  /** The HCL in each folder. */
  folders: Map<string, string>;
  /** The text of the state. */
  state(): string;
  providers: ReadonlySet<ProviderKey>;
  mayBeSignalled: boolean;
}

interface Attached {
  /** To be added to the command's environment. */
  env: Environment;
  envWithoutOurs: Environment;
  close(result: Result): void;
}

/** These manage the installed providers, or configure them from files of their own. */
const OWN_PROVIDERS = ["init", "providers", "test", "version"];
/** Terraform passes on the log only of a provider that it started, and Node.js reads the rest only as it starts. */
const NEEDS_NEW_PROCESS = /^(TF_LOG(_PROVIDER.*)?$|NODE_(?!OPTIONS|REDIRECT_WARNINGS)|SSL_|OPENSSL_|UV_|TZ$)/;

/** Decides for each command of a workspace which providers Terraform attaches to, and has them running. */
export class Attachments {
  #aws: RunningAws | undefined;

  constructor(
    private readonly sandbox: Sandbox,
    private readonly options: SandboxOptions & ProviderChoice,
  ) {}

  async open(invocation: Invocation): Promise<Attached> {
    const { env } = invocation;
    const already = JSON.parse(env.TF_REATTACH_PROVIDERS ?? "{}");
    const canServe = (name: ProviderKey) => !(SOURCES[name] in already) && this.#oneProcessServes(name, invocation);
    const processMatters = this.#processMatters(invocation);
    const [eks, aws] = await Promise.all([
      canServe("eks") && !processMatters ? WarmProvider.lease(this.sandbox.directory, env) : null,
      canServe("aws") ? this.#attachAws(invocation) : undefined,
    ]);
    const others = { [SOURCES.aws]: aws, ...already };
    const all = { [SOURCES.eks]: await eks?.reattachment, ...others };
    // The keys for mutual TLS are a third of the cost of starting a provider. An attached one has none either.
    const withoutTls = processMatters ? {} : { TF_DISABLE_PLUGIN_TLS: "1" };
    return {
      env: { TF_REATTACH_PROVIDERS: JSON.stringify(all), ...withoutTls },
      envWithoutOurs: { TF_REATTACH_PROVIDERS: JSON.stringify(others) },
      // After Terraform was killed, the provider may still be at work.
      close: ({ code }) => (code === null ? eks?.stop() : eks?.release()),
    };
  }

  /** A process holds one configuration at a time. */
  #oneProcessServes(name: ProviderKey, { args, folders, providers }: Invocation): boolean {
    const configures = (hcl: string) => hcl.includes(`provider "${name}"`);
    const isSecond = ([folder, hcl]: [string, string]) =>
      configures(hcl) && (folder !== this.sandbox.directory || /\balias\s*=\s*"[\w-]+"/.test(hcl));
    return providers.has(name) && !OWN_PROVIDERS.includes(args[0] ?? "") && ![...folders].some(isSecond);
  }

  #processMatters({ env, mayBeSignalled }: Invocation): boolean {
    return (
      mayBeSignalled ||
      this.options.mirror !== undefined ||
      this.options.node !== undefined ||
      Object.entries(NODE_ENVIRONMENT).some(([name, usual]) => env[name]?.replace(WITH_CLOCK, "") !== usual) ||
      Object.entries(env).some(([name, value]) => value !== undefined && NEEDS_NEW_PROCESS.test(name))
    );
  }

  async #attachAws({ env, folders, state }: Invocation): Promise<Reattachment> {
    if (!this.#aws?.hasEnvironment(env)) this.#aws = await RunningAws.start(this.sandbox, env, this.options);
    return this.#aws.serve([...folders.values(), state()].join("\n"));
  }
}
