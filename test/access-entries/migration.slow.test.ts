import { expect, test } from "vitest";
import { DEFAULT_SUBNET, DEFAULT_VPC } from "../lab/aws/network.ts";
import { FREEZE, PREVIEW, run } from "../support/access-entries-guide.ts";
import { expectNoFinding } from "../support/check/examples.ts";
import { example, guideBlocks } from "../support/guides.ts";
import { type Cluster, type Keys, type LabNode, NODE_KINDS, startLab, workspace } from "../support/index.ts";
import { expectQuiet } from "../support/quiet.ts";
import { ADMIN_GRANT, ADMINS, DEPLOYER, NODES, role, settledCluster } from "../support/stacks.ts";

const [CHECK] = guideBlocks("access-entries", "4. Confirm that the cluster is ready");
const ACTIONS = {
  "edit aws-auth": { verb: "update", resource: "configmaps", namespace: "kube-system", name: "aws-auth" },
  "create pods": { verb: "create", resource: "pods", namespace: "apps" },
  "list secrets": { verb: "list", resource: "secrets", namespace: "apps" },
};

/** Who the API server takes each caller for and what it lets them do. system:masters shows only as what it allows. */
async function accessOf(cluster: Cluster, callers: Record<string, Keys>) {
  const access = {};
  for (const [name, keys] of Object.entries(callers)) {
    const who = await cluster.whoIs(keys);
    const may = [];
    for (const [action, attributes] of Object.entries(ACTIONS))
      if (await cluster.can(keys, attributes)) may.push(action);
    const groups = who?.groups.filter((group) => !/^system:(masters|authenticated)$/.test(group)).sort();
    access[name] = who && { username: who.username, groups, may };
  }
  return access;
}

const keysOf = (node: LabNode) => node.role.keys({ sessionName: node.instance?.id ?? node.name });

test("following the guide with hashicorp/aws reaches API mode, with the same access after each step", async () => {
  const lab = await startLab();
  const sso = lab.iam.role("AWSReservedSSO_Audit_0a1b", { path: "/aws-reserved/sso.amazonaws.com/us-west-2/" });
  const vars = {
    cluster_name: "demo",
    cluster_role_arn: role("cluster"),
    vpc_id: DEFAULT_VPC,
    subnet_ids: [DEFAULT_SUBNET],
    roles: {
      admins: { rolearn: ADMINS, username: ADMIN_GRANT.username, groups: ["system:masters", "ops"] },
      dev: { rolearn: role("dev"), username: "dev:{{AccountID}}:{{SessionName}}", groups: ["dev"] },
      sso: { rolearn: sso.arn, username: "sso:{{SessionNameRaw}}", groups: ["audit"] },
    },
    node_roles: [role("karpenter")],
    windows_node_roles: [role("windows")],
  };
  const tf = await workspace(lab, { ...example("access-entries"), "a.auto.tfvars.json": JSON.stringify(vars) });
  const setMode = (mode: string) => tf.write({ "mode.auto.tfvars": `authentication_mode = "${mode}"` });
  await expectQuiet("access-entries", tf, await tf.apply());
  await expectNoFinding(tf);

  const cluster = lab.cluster("demo");
  await cluster.grant({ group: "dev" }, { verbs: ["create"], resources: ["pods"] });
  await cluster.grant({ group: "audit" }, { verbs: ["list"], resources: ["secrets"] });
  const groups = {
    linux: await cluster.addNodeGroup({ role: NODES }),
    karpenter: await cluster.addNodeGroup({ role: role("karpenter"), managed: false }),
    windows: await cluster.addNodeGroup({ role: role("windows"), managed: false, kind: "windows" }),
    fargate: await cluster.addNodeGroup({ role: role("pods"), kind: "fargate" }),
  };
  const callers = {
    admin: lab.iam.role("admins").keys({ sessionName: "ada" }),
    dev: lab.iam.role("dev").keys({ sessionName: "dan" }),
    sso: sso.keys({ sessionName: "sue@example.com" }),
    stranger: lab.iam.role("stranger").keys(),
    ...Object.fromEntries(Object.entries(groups).map(([name, { nodes }]) => [name, keysOf(nodes[0])])),
  };
  const before = await accessOf(cluster, callers);
  const asNode = (name: string, kind = name) => ({
    username: `system:node:${groups[name].nodes[0].name}`,
    groups: NODE_KINDS[kind].mapping.groups.toSorted(),
  });
  expect(before).toMatchObject({
    admin: { username: "admin:ada", groups: ["ops"], may: Object.keys(ACTIONS) },
    dev: { username: "dev:111122223333:dan", may: ["create pods"] },
    sso: { username: "sso:sue@example.com", may: ["list secrets"] },
    stranger: undefined,
    linux: asNode("linux"),
    karpenter: asNode("karpenter", "linux"),
    windows: asNode("windows"),
    fargate: asNode("fargate"),
  });
  async function step(summary: string) {
    const { text } = await tf.apply();
    expect(text).toContain(summary);
    expect(text).not.toContain("Access entries override");
    expect(await accessOf(cluster, callers)).toEqual(before);
  }

  expect(await run(tf, PREVIEW)).toMatchObject({ code: 0, stderr: expect.stringContaining("only a preview") });

  setMode("API_AND_CONFIG_MAP");
  // The second change removes the administrator that `expectQuiet` added.
  await step("0 added, 2 changed, 0 destroyed");

  // EKS has made the entries of the managed group and the profile, so they are left to EKS.
  expect(() => cluster.accessEntries.create(NODES, { type: "EC2_LINUX" })).toThrow("already in use");
  const frozen = await run(tf, FREEZE);
  expect(frozen).toMatchObject({ code: 0, stderr: expect.stringMatching(/^This cluster uses Fargate\..*\n$/) });
  expect(frozen.stdout.match(/(?<=^# Left to EKS: )\S+(?=:)/gm)).toEqual([NODES, role("pods")]);
  await step("Resources: 6 added, 0 changed, 0 destroyed");
  expect(cluster.accessEntries.get(sso.arn).groups).toEqual(["audit"]);

  tf.write({ "check.tf": CHECK });
  await step("0 added, 0 changed, 0 destroyed");
  expect(tf.outputs()).toEqual({ ready_for_api_mode: true });

  tf.write({ "check.tf": null });
  setMode("API");
  await step("0 added, 1 changed, 0 destroyed");
  expect(cluster.authenticationMode).toBe("API");
  await expectNoFinding(tf);

  tf.write({ "aws-auth.tf": null });
  await step("0 added, 0 changed, 1 destroyed");
  expect(cluster.awsAuth.mappingOf(ADMINS)).toBeUndefined();
  expect(lab.record.of("access-entry").filter(({ what }) => what === "deleted")).toEqual([]);
  expect((await run(tf, PREVIEW)).stderr).toContain("is in API mode, so aws-auth lets nobody in");
});

test("the printed HCL keeps hostile text as text, and mends existing entries that differ", async () => {
  const { lab, cluster } = await settledCluster({ authenticationMode: "API_AND_CONFIG_MAP" });
  const texts = [
    'a"b\\c\\u0041',
    '${file("absent")}',
    "%{ if true }x%{ endif }",
    "$${a} %%{b} $$${c} $%{d} e$",
    'x"\n}\nresource "terraform_data" "injected" {\n#',
    "tab\t\r\u001b[2J \u202e\u2028\u{e0041} é 🙂",
  ];
  // Names that give the same label, or none that HCL allows.
  const names = ["a-b", "a.b", "a_b", "9lives", "x@y+z", "plain"];
  const hostile = texts.map((text, index) => ({
    rolearn: lab.iam.role(names[index]).arn,
    username: text,
    groups: [text],
  }));
  const [karpenter, viewer] = [lab.iam.role("karpenter"), lab.iam.role("viewer")];
  cluster.accessEntries.create(karpenter);
  cluster.accessEntries.create(viewer, { username: "viewer", groups: [texts[4]] });
  await cluster.awsAuth.set({
    mapRoles: JSON.stringify([
      ...hostile,
      { rolearn: karpenter.arn, ...NODE_KINDS.linux.mapping },
      { rolearn: viewer.arn, username: "viewer" },
      { rolearn: DEPLOYER, username: "deployer", groups: ["system:masters"] },
      { rolearn: texts[4] },
    ]),
  });
  const tf = await workspace(lab, "");

  const { stdout, stderr } = await run(tf, FREEZE);

  expect(stdout + stderr).not.toMatch(/(?!\n)[\p{Cc}\p{Cf}\p{Zl}]/u);
  expect(stderr.trimEnd().split("\n")).toEqual([
    expect.stringContaining("karpenter differs. Its type is STANDARD, not EC2_LINUX"),
    expect.stringContaining("viewer differs. It also has the group x"),
    expect.stringContaining("deployer differs. Its username is"),
  ]);
  await tf.apply();
  for (const { rolearn, ...grant } of hostile) expect(cluster.accessEntries.get(rolearn)).toMatchObject(grant);
  expect(Object.keys(tf.state()).filter((address) => !address.startsWith("aws_eks_access_"))).toEqual([]);
  expect(cluster.authenticator.admitsNodes(karpenter)).toBe(true);
  expect(cluster.accessEntries.get(viewer).groups).toEqual([]);
  expect(await run(tf, PREVIEW)).toMatchObject({ code: 0, stderr: "" });
});
