import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import { createInterface } from "node:readline";
import { killOnProcessEnd, type Pending } from "../lab/tether.ts";
import type { Environment } from "./command.ts";

const MAGIC_COOKIE = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";

/** One provider's entry in TF_REATTACH_PROVIDERS. */
export interface Reattachment {
  Protocol: "grpc";
  ProtocolVersion: number;
  Pid: number | undefined;
  /** Tells Terraform to leave the process running. */
  Test: true;
  Addr: { Network: string; String: string };
}

/** A provider, started as Terraform would start it but without TLS. It neither keeps this process alive nor outlives it. */
export class RunningProvider {
  readonly reattachment: Promise<Reattachment>;
  protected readonly child: ChildProcess;
  readonly #tether: Pending;

  constructor(executable: string, args: string[], options: { cwd: string; env: Environment; ipc?: boolean }) {
    const env = { ...options.env, TF_PLUGIN_MAGIC_COOKIE: MAGIC_COOKIE, PLUGIN_PROTOCOL_VERSIONS: "5,6" };
    const stdio = ["ignore", "pipe", "pipe", options.ipc ? "ipc" : "ignore"] as const;
    this.child = spawn(executable, args, { cwd: options.cwd, env, detached: true, stdio: [...stdio] });
    this.#tether = killOnProcessEnd(this.child.pid as number);
    this.child.once("exit", this.#tether.cancel);
    this.reattachment = this.#handshake(executable);
  }

  get running(): boolean {
    return this.child.exitCode === null && this.child.signalCode === null;
  }

  stop(): void {
    this.child.kill("SIGTERM");
  }

  async #handshake(executable: string): Promise<Reattachment> {
    const [stdout, stderr] = [this.child.stdout as Socket, this.child.stderr as Socket];
    let lastWords = "";
    stderr.on("data", (chunk) => {
      lastWords = (lastWords + chunk).slice(-4000);
    });
    this.child.once("close", (code) => code && console.error(`${executable} ended with code ${code}:\n${lastWords}`));
    const lines = createInterface({ input: stdout });
    const [line] = await Promise.race([once(lines, "line"), once(lines, "close")]);
    if (!line) throw new Error(`${executable} ended before its handshake:\n${lastWords}`);
    for (const handle of [this.child, this.child.channel, stdout, stderr]) handle?.unref();
    const [, version, network, address] = line.split("|");
    const Addr = { Network: network, String: address };
    return { Protocol: "grpc", ProtocolVersion: Number(version), Pid: this.child.pid, Test: true, Addr };
  }
}
