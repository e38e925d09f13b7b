import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Zippable, zipSync } from "fflate";
import { executableName } from "../../src/cli/layout.ts";
import type { Bundle } from "../build/bundle.ts";
import { VERSION } from "../build/project.ts";
import { writeSingleForm } from "../build/single-form.ts";

const UNIX = 3;
const REGULAR_FILE = 0o100000;
// Fixed, so that the same files give the same zip.
const MODIFIED = new Date(2000, 0, 1);

/** This platform's zip. The executable is started once, so that a broken one is never shipped. */
export async function buildArchive(bundle: Bundle): Promise<Uint8Array> {
  const directory = mkdtempSync(join(tmpdir(), "eks-release-"));
  try {
    await writeSingleForm(bundle, directory, executableName());
    const env = { ...process.env, EKS_PROVIDER_CACHE_DIR: "off" };
    const answer = execFileSync(join(directory, executableName()), ["--version"], { env, encoding: "utf8" }).trim();
    if (answer !== VERSION) throw new Error(`The executable gave "${answer}" as its version, not ${VERSION}.`);

    const entries: Zippable = {};
    for (const name of readdirSync(directory).sort()) {
      const mode = REGULAR_FILE | (name === executableName() ? 0o755 : 0o644);
      entries[name] = [readFileSync(join(directory, name)), { os: UNIX, attrs: mode << 16, mtime: MODIFIED }];
    }
    return zipSync(entries, { level: 4 });
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}
