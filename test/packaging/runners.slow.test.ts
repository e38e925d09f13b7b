import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { program } from "../../scripts/setup.mjs";
import { executableName, folderIn, PLATFORM, PROVIDER_ADDRESS } from "../../src/cli/layout.ts";
import { guideBlocks } from "../support/guides.ts";
import { CLIS, providerExecutable, Sandbox, startLab, workspace } from "../support/index.ts";
import { AS_A_USER, filesUnder, initApplyDestroy, printedBlock, succeeding } from "../support/shipped.ts";
import { awsAuth, mapped, ready, roles, settledCluster } from "../support/stacks.ts";

const OTHER_PLATFORM = PLATFORM === "darwin_arm64" ? "linux_amd64" : "darwin_arm64";
const BUSYBOX = spawnSync("sh", ["-c", "command -v busybox"], { encoding: "utf8" }).stdout.trim();

const install = (sandbox: Sandbox, ...args: string[]) =>
  sandbox.spawn(providerExecutable(), ["install", ...args]).result;

function withOldNode(sandbox: Sandbox) {
  const old = sandbox.file("old.cjs", 'Object.defineProperty(process.versions, "node", { value: "18.19.1" });');
  return { NODE_OPTIONS: `--require ${old}` };
}

test.each(CLIS)("without Node.js, %s says that node is missing and what to do", async (cli) => {
  const tf = await workspace(await startLab(), ready(), { cli, node: null });

  const { text } = await tf.plan({ fails: true });

  expect(text).toMatch(
    /needs Node\.js 20 or later and there is no node on PATH\. Install Node\.js .* single executable/,
  );
  expect(text).toMatch(/unsupported plugin protocol/i);
  expect(text).not.toContain("architecture");
});

test("a Node.js that is too old is named, and a command run by hand keeps its output clean", async () => {
  const tf = await workspace(await startLab(), ready());
  const env = withOldNode(tf);

  expect((await tf.plan({ env, fails: true })).text).toContain(
    "needs Node.js 20 or later and node is version 18.19.1.",
  );
  for (const lacking of [env, { PATH: tf.home }]) {
    const { code, stdout, stderr } = await tf.spawn(providerExecutable(), ["token"], lacking).result;
    expect([code === 0, stdout, stderr]).toEqual([false, "", expect.stringContaining("Install Node.js")]);
  }
});

test("with no Node.js or an old one, it stays until it is killed, so that Terraform cannot miss the message", async () => {
  const sandbox = await Sandbox.open(await startLab(), { env: { TF_PLUGIN_MAGIC_COOKIE: "any" } });

  for (const lacking of [withOldNode(sandbox), { PATH: sandbox.home }]) {
    const started = sandbox.spawn(providerExecutable(), [], lacking);
    await started.printed("1|6|unix|none|");
    started.kill();
    expect((await started.result).code).toBeNull();
  }
});

test.runIf(BUSYBOX || process.env.CI)(
  "BusyBox, which is Alpine's shell, starts the script or says why not",
  async () => {
    const { lab, cluster } = await settledCluster();
    const sandbox = await Sandbox.open(lab);
    const installed = await succeeding(install(sandbox));
    const script = join(folderIn(join(sandbox.home, ".terraform.d/plugins")), executableName());
    expect(readFileSync(script, "utf8")).toMatch(/^#!\/bin\/sh\n/);
    writeFileSync(script, readFileSync(script, "utf8").replace("/bin/sh", `${BUSYBOX} sh`));

    await initApplyDestroy(sandbox, cluster, installed);

    rmSync(join(sandbox.root, "bin/node"));
    expect((await sandbox.exec("terraform", ["plan", "-no-color"])).text).toContain("on Alpine: apk add nodejs");
  },
);

test.each(["node-oldest", "node-lts"] as const)("after install, %s has nothing left to compile", async (node) => {
  const { lab, cluster } = await settledCluster();
  const sandbox = await Sandbox.open(lab, { node, env: AS_A_USER });
  sandbox.env.XDG_CACHE_HOME = join(sandbox.root, "cache");
  const written = () =>
    Object.keys(filesUnder(join(sandbox.root, "cache"))).map((name) => statSync(join(sandbox.root, "cache", name)).ino);
  const installed = await succeeding(install(sandbox));
  const before = written();
  const names = Array.from({ length: 300 }, (_, index) => `team-${index}`);
  sandbox.file("work/main.tf", printedBlock(installed, "terraform") + ready() + awsAuth(roles(...names)));

  await succeeding(sandbox.exec("terraform", ["init"]));
  await succeeding(sandbox.exec("terraform", ["apply", "-auto-approve"]));

  expect(mapped(cluster)).toHaveLength(names.length);
  // A process that misses the cache, or has it refused, writes its files anew.
  expect(before.length).toBeGreaterThan(10);
  expect(written()).toEqual(before);
});

test("a committed mirror, locked for two platforms, serves a runner that installs nothing", async () => {
  const { lab, cluster } = await settledCluster();
  const laptop = await Sandbox.open(lab);
  const installed = await succeeding(install(laptop, "--dir", "terraform.d/plugins", "--platform", OTHER_PLATFORM));
  laptop.file("work/main.tf", printedBlock(installed, "terraform") + awsAuth(roles("ci")));
  const lock = /^terraform (providers lock .*)$/m.exec(installed.stdout)?.[1].split(" ") ?? [];
  expect(lock).toEqual(expect.arrayContaining([`-platform=${PLATFORM}`, `-platform=${OTHER_PLATFORM}`]));
  await succeeding(laptop.exec("terraform", lock));
  expect(readFileSync(join(laptop.directory, ".terraform.lock.hcl"), "utf8").match(/"h1:/g)).toHaveLength(1);

  const runner = await Sandbox.open(lab);
  const git = (...args: string[]) =>
    execFileSync("git", args, {
      cwd: laptop.directory,
      env: { PATH: process.env.PATH, HOME: laptop.home },
      stdio: "pipe",
    });
  git("init");
  git("add", ".");
  git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--message", "All");
  git("clone", ".", runner.directory);
  await succeeding(runner.exec("terraform", ["init", "-lockfile=readonly"]));
  await succeeding(runner.exec("terraform", ["apply", "-auto-approve"]));

  expect(mapped(cluster)).toEqual(["ci"]);
});

test("--address installs under a team's own address, and prints it everywhere", async () => {
  const { lab, cluster } = await settledCluster();
  const sandbox = await Sandbox.open(lab);

  const installed = await succeeding(
    install(sandbox, "--dir", "../mirror", "--address", "Registry.Example.invalid/ops/eks"),
  );

  expect(installed.text).not.toContain(PROVIDER_ADDRESS);
  sandbox.file("home/.terraformrc", printedBlock(installed, "provider_installation"));
  await initApplyDestroy(sandbox, cluster, installed);
  expect(filesUnder(sandbox.directory)[".terraform.lock.hcl"]).toContain('"registry.example.invalid/ops/eks"');
});

test("a platform or an address that cannot work is refused before anything is written", async () => {
  const sandbox = await Sandbox.open(await startLab());
  const refusals = [
    [["--platform", "linux_x86_64"], "such as linux_amd64 or darwin_arm64"],
    [["--platform", OTHER_PLATFORM, "--platform", "windows_amd64"], "Terraform cannot start a script on Windows"],
    [["--address", "platform/eks"], "HOSTNAME/NAMESPACE/eks"],
    [["--address", "example.com/platform/aws-auth"], "HOSTNAME/NAMESPACE/eks"],
    [["--address", "../../eks"], "HOSTNAME/NAMESPACE/eks"],
    [["--terragrunt", "--dir", "../home"], "cannot be used with"],
  ] as const;

  for (const [args, advice] of refusals) {
    expect(await install(sandbox, ...args)).toMatchObject({ code: 1, text: expect.stringContaining(advice) });
  }
  expect(filesUnder(sandbox.home)).toEqual({});
});

test.each(["terraform", "tofu"] as const)(
  "Terragrunt's provider cache works on %s with the guide's setting",
  async (cli) => {
    const { lab, cluster } = await settledCluster();
    const sandbox = await Sandbox.open(lab);
    const installed = await succeeding(install(sandbox));
    sandbox.file("work/module/main.tf", printedBlock(installed, "terraform") + awsAuth(roles("ci")));
    sandbox.file("work/terragrunt.hcl", 'terraform {\n  source = "./module"\n}\n');
    // Whatever is asked of a registry ends at the lab's proxy.
    const proxy = await lab.startProxy();
    const env = { TG_TF_PATH: await program(cli), TG_NON_INTERACTIVE: "true", HTTPS_PROXY: proxy.url };
    const terragrunt = (...args: string[]) =>
      sandbox.exec("terragrunt", ["run", "--provider-cache", "--no-color", "--", ...args], env);
    const askedOurHost = (since = 0) =>
      lab.record.of("proxy", since).some(({ target }) => /^terraform\.local/.test(target));

    expect((await terragrunt("init")).code).toBe(1);
    expect(askedOurHost()).toBe(true);

    const since = lab.record.mark();
    execFileSync("sh", ["-c", guideBlocks("ci", "Terragrunt", "sh")[0]], {
      env: { PATH: process.env.PATH, HOME: sandbox.home },
    });
    const printed = await succeeding(install(sandbox, "--terragrunt"));
    await succeeding(terragrunt("apply", "-auto-approve"));

    expect(mapped(cluster)).toEqual(["ci"]);
    expect(askedOurHost(since)).toBe(false);
    expect(readFileSync(join(sandbox.home, ".terraformrc"), "utf8")).toContain(
      printedBlock(printed, 'host "terraform.local"'),
    );
    expect(printed.text).not.toContain("One more step");
  },
);

test("the guide's workflow passes actionlint", async () => {
  const sandbox = await Sandbox.open(await startLab());

  const workflow = sandbox.file("plan.yml", guideBlocks("ci", "GitHub Actions", "yaml")[0]);

  expect(await sandbox.exec("actionlint", [workflow])).toMatchObject({ code: 0, stdout: "" });
});

// The guide's image for Atlantis relies on this folder being searched under /usr/local/share.
test.runIf(process.platform === "linux")("Terraform and OpenTofu search a system's data folders", async () => {
  const sandbox = await Sandbox.open(await startLab());
  sandbox.env.XDG_DATA_DIRS = join(sandbox.root, "share");
  sandbox.env.HTTPS_PROXY = (await sandbox.lab.startProxy()).url;
  const installed = await succeeding(install(sandbox, "--dir", "../share/terraform/plugins"));
  sandbox.file("work/main.tf", printedBlock(installed, "terraform"));

  for (const cli of ["terraform", "tofu"] as const) await succeeding(sandbox.exec(cli, ["init"]));
});
