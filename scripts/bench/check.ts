import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT } from "../build/project.ts";
import { CODE_CACHE, executableOf, FORMS, type Form, scratch } from "./bed.ts";
import { alternate, type Launch, median, run, usageOf } from "./measure.ts";
import { byForm, duration, type Line } from "./table.ts";

interface Resource {
  module?: string;
  provider: string;
  instances: { attributes: Record<string, unknown>; dependencies?: string[] }[];
}

const SEED = join(ROOT, "test/fixtures/real-modules/teardown-21.json");
/** In the seed before it was trimmed. */
const BYTES_PER_RESOURCE = 3900;
const FILE = join(scratch, "terraform.tfstate");

export async function check(): Promise<Line[]> {
  const lines: Line[] = [];
  for (const size of [5000, 20_000]) {
    const state = stateOf(size);
    writeFileSync(FILE, state);
    const times = await alternate(3, FORMS, async (form) => (await run(launchOf(form))).ms);
    const usages = await alternate(1, FORMS, (form) => usageOf(launchOf(form)));
    lines.push({
      measure: `\`check\` of ${size.toLocaleString("en")} resources in ${Math.round(state.length / 2 ** 20)} MB: time and peak memory`,
      ...byForm((form) => `${duration(median(times[form]))}, ${usages[form][0]?.providerPeakMb.toFixed(0)} MB`),
    });
  }
  return lines;
}

/** Under a shell, because `usageOf` samples the children of what it starts. */
function launchOf(form: Form): Launch {
  const env = { PATH: dirname(process.execPath), HOME: scratch, EKS_PROVIDER_CACHE_DIR: CODE_CACHE };
  return {
    executable: "/bin/sh",
    args: ["-c", '"$0" check "$1" || exit', executableOf(form), FILE],
    cwd: scratch,
    env,
  };
}

/** Copies of a whole stack, each in a module of its own, with a cluster and ids of its own. */
function stateOf(size: number): string {
  const seed: { resources: Resource[] } = JSON.parse(readFileSync(SEED, "utf8"));
  const instances = seed.resources.flatMap((resource) => resource.instances);
  for (let count = 0; JSON.stringify(seed, undefined, 2).length < instances.length * BYTES_PER_RESOURCE; count++) {
    for (const { attributes } of instances) attributes[`trimmed_${count}`] = `value ${count}`;
  }
  const text = JSON.stringify(seed.resources);
  const resources = Array.from({ length: Math.ceil(size / instances.length) }, (_, copy) => {
    const module = `module.copy_${copy}`;
    const renamed = text.replace(/warehouse|\d{20,}|\b[a-z]+-[0-9a-f]{17}\b/g, (name) => name + copy);
    return (JSON.parse(renamed) as Resource[]).map((resource) => ({
      ...resource,
      module: resource.module ? `${module}.${resource.module}` : module,
      provider: `${module}.${resource.provider}`,
      instances: resource.instances.map((each) => ({
        ...each,
        dependencies: each.dependencies?.map((address) => `${module}.${address}`),
      })),
    }));
  });
  return JSON.stringify({ ...seed, resources: resources.flat() }, undefined, 2);
}
