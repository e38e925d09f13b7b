import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { Command } from "commander";
import { addressOption } from "../src/cli/address.ts";
import { PLATFORM } from "../src/cli/layout.ts";
import { bundle } from "./build/bundle.ts";
import { ROOT, VERSION } from "./build/project.ts";
import { buildArchive } from "./release/archive.ts";
import { PREFIX, signIndex, writeIndex } from "./release/index.ts";
import { sbomOf } from "./release/sbom.ts";

const options = new Command("npm run release --")
  .description(
    "Builds this platform's zip and its SBOM, then writes what a registry or mirror needs for every zip in the folder.",
  )
  .option("--out <folder>", "where to write", join(ROOT, "release"))
  .option("--key <id>", "the GPG key that signs the checksums")
  .option("--no-build", "use only the zips that are in the folder already")
  .addOption(addressOption())
  .parse()
  .opts<{ out: string; key?: string; build: boolean; address: string }>();

try {
  const out = resolve(options.out);
  mkdirSync(out, { recursive: true });
  if (options.build) {
    const bundled = await bundle();
    const zip = await buildArchive(bundled);
    writeFileSync(join(out, `${PREFIX}${PLATFORM}.zip`), zip);
    writeFileSync(join(out, `${PREFIX}${PLATFORM}.cdx.json`), sbomOf(zip, bundled.packages));
  }
  const platforms = writeIndex(out, options.address);
  if (options.key) signIndex(out, options.key);
  console.log(`Wrote ${VERSION} for ${platforms.join(", ")} to ${out}, ${options.key ? "signed" : "not signed"}.`);
} catch (error) {
  console.error(`Error: ${(error as Error).message}`);
  process.exitCode = 1;
}
