import { isStartedByTerraform, servePlugin } from "../provider/plugin.ts";
import { createProvider } from "../resources/provider/index.ts";
import { UserError } from "../support/user-error.ts";
import type { Distribution } from "./distribution.ts";

export function main(distribution: Distribution): void {
  // Certificates are always verified, so Node.js's warning that they are not would be false.
  delete process.env.NODE_TLS_REJECT_UNAUTHORIZED;
  run(distribution, process.argv.slice(2)).catch((error: unknown) => {
    const summary = error instanceof UserError ? `${error.summary}\n\n` : "";
    process.stderr.write(`Error: ${summary}${error instanceof Error ? error.message : error}\n`, () => process.exit(1));
  });
}

async function run(distribution: Distribution, args: readonly string[]): Promise<void> {
  // Another provider that runs our `token` command passes Terraform's variables on, so the arguments decide.
  if (args.length === 0 && isStartedByTerraform())
    return servePlugin(createProvider(distribution.executable, process.env));
  const { runProgram } = await import("./program.ts");
  await runProgram(distribution, args);
}
