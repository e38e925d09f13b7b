import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { parse } from "yaml";
import { ROOT } from "../../scripts/build/project.ts";
import { program } from "../../scripts/setup.mjs";
import { example } from "../support/accounts.ts";
import { type Block, blocksToRun, commandsIn, expectSampleOf } from "../support/as-typed.ts";
import { copyOfCheckout, npmEnvironment } from "../support/checkout.ts";
import { type Lab, provisionInstance, provisionStack, Sandbox, withRealApi } from "../support/index.ts";
import { addToMirror } from "../support/providers.ts";
import { serveAws } from "../support/running-aws.ts";
import { AS_A_USER, expectInstalled, succeeding } from "../support/shipped.ts";
import { settledCluster } from "../support/stacks.ts";
import { teardownExample, withoutOurProvider } from "../support/teardown-stack.ts";

const STORY_OF_THE_DEMO = [
  "The Kubernetes API is the lab's embedded one",
  "the endpoint resets the provider's connection",
  "/readyz answers 200",
  "the provider updated aws-auth: added workers, admins; kept managed-nodes",
  "Apply complete!",
  "node group workers is DELETED",
  "the provider \\w+ aws-auth: removed workers, admins",
  "cluster demo is DELETED",
  "ok +Apply waited",
  "ok +aws-auth was adopted",
  "ok +Teardown went in order: 2 workers",
  "check --fix",
  '\\+ resource "eks_cluster_cleanup"',
  "No findings",
  "cluster shop is DELETED",
  "load balancer k8s-default-web-\\w+ is deleted",
  "VPC vpc-\\w+ is deleted",
  "ok +The wait kept Karpenter",
  "ok +The sweep deleted nothing until",
  "ok +One destroy finished",
  "ok +What has the same tags",
  "cleanup --subnet-id",
  'Cluster "forgotten", which is gone',
  "ok +The printed command removed",
  "ok +EFS's mount target stays",
];

/** By the name of its call: the stand-in's folder, and the registry's module and version that it stands for. */
const MODULES = {
  vpc: ["vpc", "vpc/aws", "6.6.0"],
  eks: ["eks", "eks/aws", "21.19.0"],
  karpenter: ["eks/modules/karpenter", "eks/aws//modules/karpenter", "21.19.0"],
  load_balancer_identity: ["eks-pod-identity", "eks-pod-identity/aws", "2.8.1"],
};

/** examples/teardown without this provider. The stand-ins lie where `terraform init` would have put the modules. */
function readersStack(): Record<string, string> {
  const files = withoutOurProvider({ ...teardownExample({ kind: "stand-in", major: 21 }), ...example("teardown") });
  const Modules = Object.entries(MODULES).map(([Key, [folder, source, Version]]) => ({
    Key,
    Source: `registry.terraform.io/terraform-aws-modules/${source}`,
    Version,
    Dir: `.terraform/modules/${folder}`,
  }));
  const placed = Object.entries(files).map(([path, text]) => [
    path.replace(/^(vpc|eks[\w-]*)\//, ".terraform/modules/$&"),
    text,
  ]);
  return { ...Object.fromEntries(placed), ".terraform/modules/modules.json": JSON.stringify({ Modules }) };
}

/** Someone with a fresh clone, a new home and a shell. Their stack will be in the sandbox's folder. */
async function newcomer(lab: Lab) {
  const shell = await Sandbox.open(lab, { env: AS_A_USER });
  const clone = copyOfCheckout(join(shell.root, "clone"), "test");
  const prefix = join(shell.root, "prefix");
  symlinkSync(await program("terraform"), join(shell.root, "bin/terraform"));
  const PATH = [join(prefix, "bin"), shell.env.PATH, dirname(process.execPath), process.env.PATH].join(":");
  const npmSetting = (name: string) => [
    `npm_config_${name}`,
    execFileSync("npm", ["config", "get", name], { encoding: "utf8" }).trim(),
  ];
  const forNpm = {
    ...npmEnvironment(),
    ...Object.fromEntries(["cache", "userconfig", "globalconfig"].map(npmSetting)),
    npm_config_prefix: prefix,
    HOME: shell.home,
    PATH,
    // For the demo. CI would insist on the real API server.
    CI: undefined,
    LAB_BACKEND: "embedded",
  };
  shell.env.PATH = PATH;

  /** Runs the commands of a block, holds the last one's output to the page's sample, and gives its result. */
  async function type(block: Block, { cwd = shell.directory, exitCode = 0 } = {}) {
    const results = [];
    for (const line of commandsIn(block)) {
      const env = line.startsWith("npm ") ? forNpm : {};
      const result = await shell.spawn("/bin/sh", ["-c", `cd '${cwd}' && ${line}`], env).result;
      // `check --fix` exits with 2 until its edits have been applied.
      expect(result.code, `${line}\n${result.stdout}\n${result.stderr}`).toBe(line.includes("--fix") ? 2 : exitCode);
      results.push(result);
    }
    if (block.sample) expectSampleOf(results.at(-1).stdout, block.sample);
    return results.at(-1);
  }
  return { shell, clone, forNpm, type, typeLine: (code: string, options?) => type({ language: "sh", code }, options) };
}

/** Applies the reader's stack, and gives a function that undoes any edits to its files. */
async function applyReadersStack({ shell, typeLine }: Awaited<ReturnType<typeof newcomer>>) {
  const { lab } = shell;
  const files = readersStack();
  const restore = (paths: string[]) => {
    for (const path of paths) shell.file(join("work", path), files[path]);
  };
  rmSync(shell.directory, { recursive: true });
  restore(Object.keys(files));
  for (const name of ["helm", "time"] as const) {
    await addToMirror(join(shell.directory, "terraform.d/plugins"), name, {});
  }
  lab.onCluster((cluster) => {
    // hashicorp/helm does not wait for access, which on AWS arrives long before the nodes do.
    Object.assign(cluster.accessEntries.delays, { entryMs: 0, policyMs: 0 });
    return lab.startControllers(cluster, { installedByHelm: true });
  });
  Object.assign(shell.env, {
    TF_VAR_deployer_role_arn: lab.deployer.arn,
    TF_CLI_ARGS_apply: "-auto-approve",
    TF_CLI_ARGS: "-no-color",
    // Should `terraform init` ever look for something in a registry, this proxy leads nowhere.
    HTTPS_PROXY: (await lab.startProxy()).url,
    NO_PROXY: "127.0.0.1",
    VCR_MODE: "REPLAY_ONLY",
    VCR_PATH: shell.root,
  });
  shell.env.TF_REATTACH_PROVIDERS = await serveAws(shell, Object.values(files).join("\n"));
  await typeLine("terraform init\nterraform apply");
  return () => restore(["main.tf", "controllers.tf"]);
}

/** What the controllers of a cluster that is gone have left, in a VPC of their own. */
function siteOfDeleted(lab: Lab, clusterName: string) {
  const vpcId = lab.ec2.addVpc().id;
  return { clusterName, vpcId, subnetIds: [lab.ec2.addSubnet({ vpcId }).id], nodeSecurityGroupIds: [] };
}

withRealApi("every command of the README and of Getting started works as typed", async () => {
  const { lab, cluster } = await settledCluster();
  lab.aws.pageSize = 50;
  const reader = await newcomer(lab);
  const { shell, clone, type, typeLine } = reader;

  const [trying, installing, fixing, listing, ...unexpected] = blocksToRun("README.md");
  expect(unexpected).toEqual([]);
  const [demo, ...tests] = commandsIn(trying);
  expect((await typeLine(demo, { cwd: clone })).stdout).toMatch(new RegExp(STORY_OF_THE_DEMO.join(".*"), "s"));
  // These cannot run inside one of their own tests.
  const ranByCi = readFileSync(join(ROOT, ".ci/run"), "utf8").match(/^npm (run )?test.*/gm);
  expect(tests).toEqual(ranByCi);

  expect(readdirSync(shell.home)).toEqual([]);
  await expectInstalled(shell, cluster, await type(installing, { cwd: clone }));
  await cluster.delete();

  const [fromAClone, withoutRights] = blocksToRun("docs/install.md");
  expect(fromAClone.code).toBe(installing.code);
  const HOME = join(shell.root, "other-home");
  const inHome = shell.spawn("/bin/sh", ["-ec", `cd '${clone}'\n${withoutRights.code}`], { ...reader.forNpm, HOME });
  expect((await succeeding(inHome.result)).stdout).toContain(join(HOME, ".terraform.d/plugins"));

  const undoEdits = await applyReadersStack(reader);
  await type(fixing);
  const forgotten = siteOfDeleted(lab, "pr-1234");
  const { instance } = provisionInstance(lab, forgotten, { nodePool: "default", nodeClass: "default" });
  instance.launchedAt = new Date(Date.now() - 3.25 * 86_400_000);
  provisionStack(lab, forgotten, "ingress.k8s.aws", "default/web").balancer.createdAt = instance.launchedAt;
  await type(listing);
  expect([fixing.sample, listing.sample]).not.toContain(undefined);

  undoEdits();
  const [installingAgain, ...steps] = blocksToRun("docs/guides/getting-started.md");
  const workflow = steps.pop();
  expect(installingAgain.code).toBe(installing.code);
  const applied = [];
  for (const step of steps) applied.push(...((await type(step)).stdout.match(/\d+ added, .* destroyed/) ?? []));
  expect(applied).toEqual(["2 added, 0 changed, 0 destroyed"]);

  // The job runs on another day, on a runner that has nothing installed, and creates a cluster of its own.
  const linted = await shell.exec("actionlint", [shell.file("daily.yml", workflow.code)]);
  expect(linted).toMatchObject({ code: 0, stdout: "" });
  const { env, jobs } = parse(workflow.code);
  await lab.cluster("demo").delete();
  for (const path of ["work/terraform.tfstate", "home/.terraform.d", "prefix"]) {
    rmSync(join(shell.root, path), { recursive: true });
  }
  Object.assign(shell.env, env);
  const before = lab.inventory();
  const commands = jobs.cluster.steps.flatMap(({ run }) => run ?? []);
  await typeLine(commands.join("\n"));
  expect(lab.cluster(env.TF_VAR_name).status).toBe("DELETED");
  expect(lab.inventory()).toEqual(before);

  const { balancer } = provisionStack(lab, siteOfDeleted(lab, env.TF_VAR_name), "ingress.k8s.aws", "default/web");
  Object.assign(balancer, { deletionProtection: true, createdAt: new Date(Date.now() - 1.25 * 3_600_000) });
  expectSampleOf((await typeLine(commands.at(-1), { exitCode: 2 })).stdout, workflow.sample);
});
