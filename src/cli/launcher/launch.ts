import { isBuiltin } from "node:module";
import { Script } from "node:vm";
import type { Distribution } from "../distribution.ts";
import type { main } from "../main.ts";
import { type CodeCache, cacheDirectory, openCodeCache } from "./code-cache.ts";

/** The chunk that holds main.ts. The build defines it. */
declare const MAIN_CHUNK: string;
/** The names of all the chunks, and a hash of their content, also from the build. */
declare const CHUNKS: readonly string[];
declare const BUILD_ID: string;

/** What differs between the script and the single executable. */
export interface Form extends Omit<Distribution, "fillCodeCache"> {
  sourceOf(chunk: string): string;
  /** V8's code for a chunk, where the build has made it. */
  compiledOf?(chunk: string): Buffer;
}

interface Module {
  exports: unknown;
}

/** Runs the bundle. Each chunk is read when it is first needed, and compiled only if the cache lacks it. */
export function launch({ sourceOf, compiledOf, ...distribution }: Form): void {
  const cache = openUserCache();
  // NODE_OPTIONS may set V8's flags, and V8 refuses code that was compiled under others.
  const compiled = (process.env.NODE_OPTIONS ? undefined : compiledOf) ?? cache?.read;
  const scripts = new Map<string, Script>();
  const definitions: Record<string, (module: Module, require: (id: string) => unknown) => void> = {};
  const loaded = new Map<string, Module>();
  let missed = false;

  function read(chunk: string): void {
    const cachedData = compiled?.(chunk);
    const script = new Script(sourceOf(chunk), { filename: chunk, cachedData });
    missed ||= !cachedData || script.cachedDataRejected === true;
    scripts.set(chunk, script);
    Object.assign(definitions, script.runInThisContext());
  }

  /** A module that the main chunk lacks is in a chunk of its own name. */
  function load(name: string): unknown {
    if (!definitions[name]) read(name);
    const module = { exports: {} };
    loaded.set(name, module);
    try {
      definitions[name]?.(module, requireFromChunk);
    } catch (error) {
      loaded.delete(name);
      throw error;
    }
    return module.exports;
  }

  function requireFromChunk(id: string): unknown {
    if (id.startsWith("./")) {
      const name = id.slice(2);
      return loaded.get(name)?.exports ?? load(name);
    }
    if (isBuiltin(id)) return require(id);
    // A library may try for an optional package. One in some node_modules above us is not in the lock file's checksum.
    throw new Error(`${id} is not part of this provider.`);
  }

  function fillCodeCache(): void {
    if (!missed && CHUNKS.every((chunk) => compiled?.(chunk))) return;
    // Loaded only now, because node:v8 would slow every start.
    const { compileFully } = require("./compile.ts") as typeof import("./compile.ts");
    cache?.write(CHUNKS.map((chunk) => [chunk, () => compileFully(chunk, sourceOf(chunk))]));
    missed = false;
  }

  // By now V8 has compiled the functions that ran. A miss means new work, so the other chunks have gained some too.
  process.on("exit", () => {
    if (missed) cache?.write(Array.from(scripts, ([chunk, script]) => [chunk, () => script.createCachedData()]));
  });
  (load(MAIN_CHUNK) as { main: typeof main }).main({ ...distribution, fillCodeCache });
}

function openUserCache(): CodeCache | undefined {
  const directory = cacheDirectory(process.env, process.platform);
  return directory === undefined ? undefined : openCodeCache(directory, BUILD_ID);
}
