import { readFileSync, writeFileSync } from "node:fs";
import { loadSimulation, type Mutation } from "./bundle.ts";

// The seed that last caught each mutation. It only saves the search, so a stale one costs time and nothing else.
const SEEDS = new URL("../fixtures/simulation-seeds.json", import.meta.url);
const LAST_SEED = 2000;

/** What goes wrong under a mutation, in a history where that matches `caught`. SIMULATION_SAVE_SEEDS=1 records its seed. */
export async function violationsUnder(name: string, what: string, mutation: Mutation, caught: RegExp): Promise<string> {
  const simulate = await loadSimulation(name, mutation);
  const seeds = JSON.parse(readFileSync(SEEDS, "utf8"));
  let last = "";
  for (const seed of [seeds[what] ?? [], Array.from({ length: LAST_SEED }, (_, index) => index + 1)].flat()) {
    last = (await simulate(seed, 1)).failure?.violations.join("\n") ?? last;
    if (!caught.test(last)) continue;
    if (process.env.SIMULATION_SAVE_SEEDS)
      writeFileSync(SEEDS, `${JSON.stringify({ ...seeds, [what]: seed }, null, 2)}\n`);
    break;
  }
  return last;
}
