import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import type { Distribution } from "../distribution.ts";
import { executableName, folderIn } from "../layout.ts";

export type Placed = "installed" | "unchanged" | "replaced";

type Files = ReadonlyMap<string, Uint8Array>;

/** Copies the running program into a filesystem mirror. Terraform never sees half of it. */
export function placeInMirror(distribution: Distribution, mirror: string, platform: string, address: string): Placed {
  const executable = executableName(platform);
  const files: Files = new Map([...distribution.supportFiles(), [executable, distribution.content()]]);
  const target = folderIn(mirror, platform, address);
  const existed = existsSync(target);
  if (existed && holdsExactly(target, files, executable)) return "unchanged";

  mkdirSync(dirname(target), { recursive: true });
  // At the mirror's top, where no folder is taken for a version or a platform.
  const scratch = mkdtempSync(join(mirror, ".installing-"));
  try {
    for (const [path, content] of files) {
      const file = join(scratch, "new", path);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, content, { mode: path === executable ? 0o755 : 0o644 });
    }
    if (existed) renameSync(target, join(scratch, "old"));
    try {
      renameSync(join(scratch, "new"), target);
    } catch (error) {
      // Another install of the same files may have got there first.
      if (existsSync(target) && holdsExactly(target, files, executable)) return "unchanged";
      if (existed) renameSync(join(scratch, "old"), target);
      throw error;
    }
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  return existed ? "replaced" : "installed";
}

function holdsExactly(folder: string, files: Files, executable: string): boolean {
  const present = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((path) =>
    statSync(join(folder, path)).isFile(),
  );
  const matches = (path: string): boolean => {
    const wanted = files.get(path);
    return wanted !== undefined && readFileSync(join(folder, path)).equals(wanted);
  };
  if (present.length !== files.size || !present.every(matches)) return false;
  return process.platform === "win32" || (statSync(join(folder, executable)).mode & 0o100) !== 0;
}
