import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, withLock } from "./lock.mjs";

/** Runs `npm ci` unless node_modules matches the lock file. A linked node_modules belongs to another checkout. */
export async function installDependencies() {
  if (lstatSync(join(ROOT, "node_modules"), { throwIfNoEntry: false })?.isSymbolicLink() || isCurrent()) return;
  await withLock("npm", async () => {
    if (isCurrent()) return;
    console.error("Installing npm dependencies");
    // No dependency needs its install script, and our own would build a package that nothing here uses.
    const npm = spawn("npm", ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"], {
      cwd: ROOT,
      stdio: ["ignore", 2, 2],
      shell: process.platform === "win32",
    });
    const [status] = await once(npm, "close");
    if (status !== 0) throw new Error("`npm ci` failed. Fix what it reports above, then run this again.");
  });
}

function isCurrent() {
  // npm writes this record of what it installed last, so an interrupted install has none.
  const record = join(ROOT, "node_modules", ".package-lock.json");
  if (!existsSync(record)) return false;
  const installed = packagesIn(record);
  return Object.entries(packagesIn(join(ROOT, "package-lock.json"))).every(([path, wanted]) =>
    path in installed ? installed[path].version === wanted.version : path === "" || wanted.optional,
  );
}

function packagesIn(lockFile) {
  return JSON.parse(readFileSync(lockFile, "utf8")).packages;
}
