import { execSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { NAME, ROOT } from "../build/project.ts";

interface Component {
  readonly "bom-ref": string;
}

interface Sbom {
  readonly metadata: { readonly component: Component };
  readonly components: readonly Component[];
  readonly dependencies: readonly { readonly ref: string; readonly dependsOn: readonly string[] }[];
}

/** npm's CycloneDX SBOM of the lock file, cut down to the packages in these folders, with the running Node.js added. */
export function sbomOf(zip: Uint8Array, folders: readonly string[]): string {
  const command = "npm sbom --sbom-format cyclonedx --sbom-type application --package-lock-only --include dev";
  const locked: Sbom = JSON.parse(execSync(command, { cwd: ROOT, encoding: "utf8", maxBuffer: Infinity }));
  const bundled = new Set(folders.map(refOf));
  const libraries = [...bundled].map((ref) => {
    const component = locked.components.find((each) => each["bom-ref"] === ref);
    if (!component) throw new Error(`${ref} is bundled, but is not in package-lock.json. Run \`npm ci\`.`);
    // npm takes each for a development tool, since the package has no dependencies to install.
    return { ...component, scope: "required", properties: undefined };
  });
  const { node: version } = process.versions;
  const node = {
    "bom-ref": `node@${version}`,
    type: "platform",
    name: "node",
    version,
    scope: "required",
    purl: `pkg:generic/node@${version}`,
    cpe: `cpe:2.3:a:nodejs:node.js:${version}:*:*:*:*:*:*:*`,
  };
  const hashes = [{ alg: "SHA-256", content: createHash("sha256").update(zip).digest("hex") }];
  const component = { ...locked.metadata.component, name: NAME, hashes };
  const dependencies = [...bundled].map((ref) => ({
    ref,
    dependsOn:
      locked.dependencies.find((each) => each.ref === ref)?.dependsOn.filter((each) => bundled.has(each)) ?? [],
  }));
  const sbom = {
    ...locked,
    metadata: { ...locked.metadata, lifecycles: [{ phase: "build" }], component },
    components: [node, ...libraries],
    dependencies: [{ ref: component["bom-ref"], dependsOn: [node["bom-ref"], ...bundled] }, ...dependencies],
  };
  return `${JSON.stringify(sbom, null, 2)}\n`;
}

function refOf(folder: string): string {
  const { name, version } = JSON.parse(readFileSync(join(ROOT, folder, "package.json"), "utf8"));
  return `${name}@${version}`;
}
