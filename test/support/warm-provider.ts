import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { removeOnProcessEnd } from "../lab/tether.ts";
import type { Environment } from "./command.ts";
import { providerExecutable } from "./providers.ts";
import { RunningProvider } from "./running-provider.ts";
import { NODE_ENVIRONMENT } from "./sandbox.ts";
import { CLOCK_PRELOAD } from "./time.ts";

const PRELOAD = fileURLToPath(new URL("warm-provider.cjs", import.meta.url));
const MOST_KEPT_IDLE = 3;

const idle: WarmProvider[] = [];

/**
 * The built provider, kept from one Terraform command to the next. Terraform would start it three times for a plan,
 * which is three quarters of the plan's CPU time. It serves one command at a time, in that command's environment.
 */
export class WarmProvider extends RunningProvider {
  private constructor() {
    // An idle provider is killed when the tests end, so it cannot remove its own socket.
    const directory = mkdtempSync(join(tmpdir(), "eks-lab-warm-"));
    removeOnProcessEnd(directory);
    const env = { ...NODE_ENVIRONMENT, TMPDIR: directory };
    const args = ["--require", PRELOAD, "--require", CLOCK_PRELOAD, providerExecutable()];
    super(process.execPath, args, { cwd: tmpdir(), env, ipc: true });
  }

  static async lease(cwd: string, env: Environment): Promise<WarmProvider> {
    let provider = idle.pop();
    if (!provider?.running) provider = new WarmProvider();
    await provider.reattachment;
    await provider.#enter(cwd, env);
    return provider;
  }

  release(): void {
    if (idle.length < MOST_KEPT_IDLE) idle.push(this);
    else this.stop();
  }

  async #enter(cwd: string, env: Environment): Promise<void> {
    this.child.channel?.ref();
    this.child.send({ cwd, env });
    await once(this.child, "message");
    this.child.channel?.unref();
  }
}
