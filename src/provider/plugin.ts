import type { AnyFields, Provider } from "./definition.ts";
import { log } from "./log.ts";
import { type Listener, listen } from "./server.ts";

const MAGIC_COOKIE = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
const PROTOCOL = 6;
const ORPHAN_CHECK_MS = 500;

export function isStartedByTerraform(): boolean {
  return process.env.TF_PLUGIN_MAGIC_COOKIE === MAGIC_COOKIE;
}

/** Serves the Terraform that started this process, and exits when it is done or gone. */
export async function servePlugin(provider: Provider<AnyFields, unknown>): Promise<void> {
  if (!(process.env.PLUGIN_PROTOCOL_VERSIONS ?? `${PROTOCOL}`).split(",").includes(`${PROTOCOL}`)) {
    throw new Error(`This provider speaks plugin protocol ${PROTOCOL}, which this Terraform lacks. Upgrade Terraform.`);
  }
  // Ctrl-C reaches the whole process group. Terraform still wants our replies, and while `apply` or `destroy` is
  // planning it sends no StopProvider.
  let listener: Listener | undefined;
  process.on("SIGINT", () => listener?.stop());
  process.stderr.on("error", () => {});
  process.on("unhandledRejection", (reason) => log("error", "Unhandled rejection", { cause: String(reason) }));

  listener = await listen(provider, {
    clientCertificate: process.env.PLUGIN_CLIENT_CERT,
    onShutdown: () => process.exit(0),
  });
  closeOnExit(listener, ["SIGTERM", "SIGHUP"]);
  exitWithParent();

  const certificate = listener.certificate?.toString("base64").replace(/=+$/, "") ?? "";
  process.stdout.write(`1|${PROTOCOL}|${listener.network}|${listener.address}|grpc|${certificate}\n`);
}

/** Serves until interrupted, for a debugger. Returns the value for TF_REATTACH_PROVIDERS. */
export async function serveForDebugging(provider: Provider<AnyFields, unknown>, address: string): Promise<string> {
  const listener = await listen(provider);
  closeOnExit(listener, ["SIGINT", "SIGTERM", "SIGHUP"]);
  return JSON.stringify({ [address]: reattachment(listener) });
}

export function reattachment({ network, address }: Listener): object {
  const Addr = { Network: network, String: address };
  return { Protocol: "grpc", ProtocolVersion: PROTOCOL, Pid: process.pid, Test: true, Addr };
}

function closeOnExit(listener: Listener, signals: readonly NodeJS.Signals[]): void {
  process.on("exit", listener.close);
  for (const signal of signals) process.on(signal, () => process.exit(0));
}

/** A Terraform that was killed cannot record what we do, so a wait must not go on to write without it. */
function exitWithParent(): void {
  const parent = process.ppid;
  setInterval(() => {
    try {
      process.kill(parent, 0);
      if (process.ppid !== parent) process.exit(1);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ESRCH") process.exit(1);
    }
  }, ORPHAN_CHECK_MS).unref();
}
