import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { compileFunction } from "node:vm";
import { build } from "esbuild";

/** A fault put into the product's source on purpose. */
export interface Mutation {
  file: string;
  from: string;
  to: string;
}

/** Gives the `simulate` of NAME/history.ts. */
export async function loadSimulation(name: string, mutation?: Mutation) {
  return (await loadBundle(`${name}/history.ts`, mutation)).simulate;
}

/** In a bundle the product's lazy imports take no real time, which a virtual clock needs to stay repeatable. */
export async function loadBundle(file: string, mutation?: Mutation) {
  let matches = 0;
  function mutate(bundler, { file, from, to }: Mutation) {
    const filter = new RegExp(`${file.replaceAll(".", "\\.")}$`);
    bundler.onLoad({ filter }, ({ path }) => {
      const source = readFileSync(path, "utf8");
      matches += source.split(from).length - 1;
      return { contents: source.replace(from, to), loader: "ts" };
    });
  }
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(new URL(file, import.meta.url))],
    write: false,
    bundle: true,
    platform: "node",
    // The large libraries are loaded once, and not again for each mutation.
    external: ["@aws-sdk/*", "@smithy/*", "*-proxy-agent", "yaml", "js-yaml"],
    plugins: mutation ? [{ name: "mutation", setup: (bundler) => mutate(bundler, mutation) }] : [],
  });
  if (mutation && matches !== 1) throw new Error(`${mutation.file} has "${mutation.from}" ${matches} times, not once.`);
  const module = { exports: {} };
  compileFunction(outputFiles[0].text, ["module", "require"])(module, createRequire(import.meta.url));
  return module.exports;
}
