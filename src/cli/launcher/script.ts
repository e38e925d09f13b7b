// The executable of the npm package. Node.js has resolved any links in `__filename`.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { launch } from "./launch.ts";
import { NOTICES } from "./notices.ts";
import { forTerraform } from "./shebang.ts";

function supportFiles(): Map<string, Uint8Array> {
  const chunks = readdirSync(join(__dirname, "lib")).map((chunk) => join("lib", chunk));
  return new Map(["package.json", NOTICES, ...chunks].map((path) => [path, readFileSync(join(__dirname, path))]));
}

launch({
  form: "script",
  executable: __filename,
  content: () => Buffer.from(forTerraform(readFileSync(__filename, "utf8"))),
  supportFiles,
  sourceOf: (chunk) => readFileSync(join(__dirname, "lib", chunk), "utf8"),
});
