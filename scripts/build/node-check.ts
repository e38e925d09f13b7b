import { NAME, OLDEST_NODE } from "./project.ts";

const NEEDS = `${NAME} did not start, because it needs Node.js ${OLDEST_NODE} or later and`;
const REMEDY =
  "Install Node.js where Terraform runs (on Alpine: apk add nodejs), or use the single executable from a release zip";

/**
 * Terraform hides a provider's standard error, and blames the architecture for any first line that is not a
 * handshake. It does quote the name of a protocol that it does not know. So that is where the message goes.
 */
const handshake = (message: string): string => `1|6|unix|none|${message}`;

/** Terraform can lose that line if the process has already ended. It kills the process once it has read it. */
const LINGER_SECONDS = 60;

const MISSING = `${NEEDS} there is no node on PATH. ${REMEDY}`;
const TOO_OLD = `${NEEDS} node is version " + process.versions.node + ". ${REMEDY}`;

/**
 * The lines that follow the script's shebang. The first is a command to a shell, which never reads further, and a
 * comment to Node.js. The rest must parse on any Node.js.
 */
export const NODE_CHECK = [
  `":" //; command -v node >/dev/null && exec node "$0" "$@"; echo "${MISSING}." >&2; ` +
    `[ $# = 0 ] && [ -n "$TF_PLUGIN_MAGIC_COOKIE" ] && echo "${handshake(MISSING)}" && ` +
    `PATH="/bin:$PATH" && exec sleep ${LINGER_SECONDS}; exit 127`,
  `"use strict";`,
  `if (parseInt(process.versions.node) < ${OLDEST_NODE}) {`,
  `  console.error("${TOO_OLD}.");`,
  "  if (process.argv.length > 2 || !process.env.TF_PLUGIN_MAGIC_COOKIE) process.exit(1);",
  `  console.log("${handshake(TOO_OLD)}");`,
  `  return setTimeout(process.exit, ${LINGER_SECONDS * 1000}, 1);`,
  "}",
].join("\n");
