// Clears up after the process that started it, once that has closed the pipe. See tether.ts.
const { rmSync } = require("node:fs");
const { createInterface } = require("node:readline");

const chores = new Map();

createInterface({ input: process.stdin })
  .on("line", (line) => {
    const { id, chore } = JSON.parse(line);
    if (chore) chores.set(id, chore);
    else chores.delete(id);
  })
  .on("close", () => {
    for (const { group } of chores.values()) if (group) kill(group);
    // The pause lets the processes that write there end first.
    for (const { directory } of chores.values())
      if (directory) setTimeout(rmSync, 1000, directory, { recursive: true, force: true, maxRetries: 3 });
  });

function kill(group) {
  try {
    process.kill(-group, "SIGKILL");
  } catch {
    // The group is empty.
  }
}
