// The entry point of the single executable, which holds the chunks and their compiled code as assets.
import { readFileSync, realpathSync } from "node:fs";
import { getAsset, getRawAsset } from "node:sea";
import { launch } from "./launch.ts";
import { NOTICES } from "./notices.ts";

launch({
  form: "single",
  executable: realpathSync(process.execPath),
  content: () => readFileSync(process.execPath),
  supportFiles: () => new Map([[NOTICES, new Uint8Array(getAsset(NOTICES))]]),
  sourceOf: (chunk) => getAsset(chunk, "utf8"),
  compiledOf: (chunk) => Buffer.from(getRawAsset(`${chunk}.v8`) as ArrayBuffer),
});
