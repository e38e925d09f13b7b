// Preloaded into a provider that outlives a command, to give it the folder and the environment of the next.
const { appendFileSync } = require("node:fs");

process.on("message", ({ cwd, env }) => {
  process.chdir(cwd);
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  process.send("entered");
});

// Node.js reads this variable only when it starts.
process.on("warning", ({ stack }) => appendFileSync(process.env.NODE_REDIRECT_WARNINGS, `${stack}\n`));
