import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { fileURLToPath } from "node:url";

export interface Pending {
  cancel(): void;
}

const JANITOR = fileURLToPath(new URL("janitor.cjs", import.meta.url));

let janitor: Socket | undefined;
let lastId = 0;

/**
 * Has the janitor do this when this process ends, however it ends.
 * It waits on a pipe that only we hold, and has a session of its own to outlive a signal to our group.
 */
function onProcessEnd(chore: { group: number } | { directory: string }): Pending {
  if (!janitor) {
    const child = spawn(process.execPath, [JANITOR], { env: {}, detached: true, stdio: ["pipe", "ignore", "ignore"] });
    child.unref();
    janitor = (child.stdin as Socket).on("error", () => {}).unref();
  }
  const id = ++lastId;
  const tell = (message: object) => void janitor?.write(`${JSON.stringify(message)}\n`);
  tell({ id, chore });
  return { cancel: () => tell({ id }) };
}

/** Cancel it once the group is empty, since its id may then go to another. */
export function killOnProcessEnd(group: number): Pending {
  return onProcessEnd({ group });
}

export function removeOnProcessEnd(directory: string): Pending {
  return onProcessEnd({ directory });
}
