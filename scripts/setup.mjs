// Prepares a fresh clone: `node scripts/setup.mjs [demo | lab | test | test:slow | module | bench | PROGRAM]...`.
// It runs before `npm ci`, so it and everything in ./setup use only what Node.js ships with.
import { realpathSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { PROGRAMS, SETS } from "./setup/catalog.mjs";
import { installDependencies } from "./setup/dependencies.mjs";
import { isInstalled, program, UnavailableError } from "./setup/programs.mjs";

export { isInstalled, program, UnavailableError };

async function main(requests) {
  const names = new Set(requests.flatMap((request) => SETS[request] ?? request));
  const unknown = [...names].find((name) => !(name in PROGRAMS));
  if (unknown) {
    const known = [...Object.keys(SETS), ...Object.keys(PROGRAMS)].join(", ");
    throw new Error(`There is no set or program "${unknown}". Choose from: ${known}.`);
  }

  await Promise.all([installDependencies(), installPrograms(names)]);
}

async function installPrograms(names) {
  const missing = [];
  for (const name of names) {
    try {
      await program(name);
    } catch (error) {
      if (!(error instanceof UnavailableError)) throw error;
      if (PROGRAMS[name].fallback && !process.env.CI) console.error(`No ${name}: ${PROGRAMS[name].fallback}.`);
      else missing.push(...error.problems);
    }
  }
  if (missing.length > 0) throw new UnavailableError(missing);
}

if (process.argv[1] && realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) {
  main(process.argv.slice(2)).catch((error) => {
    console.error(error.message);
    process.exitCode = 1;
  });
}
