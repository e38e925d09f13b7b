import { dirname } from "node:path";
import { describe, expect, test } from "vitest";
import { program } from "../../scripts/setup.mjs";
import { example, guideBlocks } from "../support/guides.ts";
import { NODE_KINDS, providerExecutable, withRealApi } from "../support/index.ts";
import {
  DESTRUCTION,
  following,
  guide,
  moduleCall,
  moduleStack,
  modules,
  nodeGroupIds,
  steps,
  warnings,
} from "../support/module-stacks.ts";
import { role, user } from "../support/stacks.ts";

const migration = (heading: string) => guideBlocks("coming-from-other-tools", heading);
const [PROVIDER] = migration("Add the provider");
const [LISTS, RESOURCE] = migration("From the module's lists");
const WIRING = guide("Wiring")
  .slice(1)
  .map((block) => block.replace(/resource "eks_aws_auth".*?\n}\n/s, ""));
const [NODE_ROLES] = guide("Node roles in an existing stack");
const LOOK_UP = guide("Node roles in an existing stack", "sh")[0];
const WORKERS = 'module.eks.self_managed_node_groups["workers"].iam_role_arn';
const INPUTS = `manage_aws_auth_configmap = true
  ${["roles", "users", "accounts"].map((list) => `aws_auth_${list} = local.aws_auth_${list}`).join("\n")}`;

function withNodeRole(arn: string, ...extraGroups: string[]): string {
  const { username, groups } = NODE_KINDS.linux.mapping;
  const entry = `{ rolearn = ${arn}, username = "${username}", groups = ${JSON.stringify([...groups, ...extraGroups])} },`;
  return LISTS.replace("aws_auth_roles = [", `$&\n${entry}`);
}

/** The guide's lists, with entries that the module accepts and eks_aws_auth would not take as they are. */
function oddLists(nodeRole: string): string {
  return withNodeRole(nodeRole, "extra")
    .replace(
      "aws_auth_roles = [",
      `$&
    { rolearn = "${user("under-roles")}", username = "under-roles", groups = ["dev"] },
    { rolearn = "${role("null-username")}", username = null, groups = ["dev"] },
    { rolearn = "${role("empty-group")}", username = "empty-group", groups = [""] },`,
    )
    .replace(
      "aws_auth_users = [",
      `$&{ userarn = "${role("under-users")}", username = "under-users", groups = ["dev"] },`,
    );
}

const kubernetes = () => `
  provider "kubernetes" {
    host                   = module.eks.cluster_endpoint
    cluster_ca_certificate = base64decode(module.eks.cluster_certificate_authority_data)
    exec {
      api_version = "client.authentication.k8s.io/v1beta1"
      command     = "${providerExecutable()}"
      args        = ["token", "--cluster-name", module.eks.cluster_name]
    }
  }`;

/** A stack in which the module, or its submodule, manages aws-auth. */
function before({ major }, call, lists: string, creates: boolean) {
  const inputs = `create_aws_auth_configmap = ${creates}\n${INPUTS}`;
  const submodule = `module "aws_auth" {\nsource = "terraform-aws-modules/eks/aws//modules/aws-auth"\n${inputs}\n}`;
  return {
    "main.tf": call(major === 19 ? inputs : ""),
    "guide.tf": lists + (major === 19 ? "" : submodule),
    "kubernetes.tf": kubernetes(),
  };
}

/** Each CLI's own warning about a `removed` block. */
const FORGETTING = /no longer be managed|removed from the state/;

/** All that is in effect, but for empty group names, which grant nothing. */
function accessIn({ awsAuth }) {
  const { uid, roles, users, accounts } = awsAuth.content;
  const grants = Object.entries({ ...users, ...roles }).map(([arn, { username, groups }]) => [
    arn,
    username,
    ...groups.filter(Boolean).sort(),
  ]);
  return { uid, accounts, grants: grants.sort() };
}

async function lookUpNodeRole(tf, cli): Promise<string> {
  await tf.init();
  const path = `${dirname(await program(cli))}:${process.env.PATH}`;
  const { stdout } = await tf.spawn("/bin/sh", ["-c", LOOK_UP.replace("terraform", cli)], { PATH: path }).result;
  return /"arn:.*?"/.exec(stdout)[0];
}

// On Terraform the lists are odd. On OpenTofu the module also created aws-auth, which rules out managed groups.
const cases = modules(19, 20).flatMap((module) => [
  { ...module, cli: "terraform", isOdd: true },
  { ...module, cli: "tofu", isOdd: false },
]);

describe.concurrent.each(cases)("$kind module $major on $cli", ({ cli, isOdd, ...module }) => {
  withRealApi("hands aws-auth over with everyone's access intact, and then keeps the order", async (context) => {
    const { expect } = context;
    const plainLists = module.major === 19 ? LISTS : withNodeRole(WORKERS);
    const lists = isOdd ? oddLists(WORKERS) : plainLists;
    const call = (inputs) => moduleCall(module, inputs).replace("managed = {}", isOdd ? "$&" : "");
    const { lab, tf } = await moduleStack(module, before(module, call, lists, !isOdd), context, cli);
    // hashicorp/kubernetes does not wait for access.
    lab.onCluster((cluster) => Object.assign(cluster.accessEntries.delays, { entryMs: 0, policyMs: 0 }));
    await tf.apply();
    const cluster = lab.cluster("demo");
    const [groups, was] = [nodeGroupIds(tf), accessIn(cluster)];
    const nodeRole = await lookUpNodeRole(tf, cli);
    expect(nodeRole).toMatch(/role\/workers-node-group-\w+/);

    const version = migration(module.major === 19 ? "Module v18 and v19" : "Module v20");
    const nodeRoles = NODE_ROLES.replace(/"arn:.*"/, nodeRole);
    const blocks = [PROVIDER, isOdd ? oddLists(nodeRole) : LISTS, RESOURCE, ...WIRING, nodeRoles, ...version];
    tf.write({ "main.tf": call(""), ...following(...blocks) });
    let since = lab.record.mark();
    const move = await tf.apply();

    expect(move.text).toContain("0 added, 1 changed, 0 destroyed");
    expect(warnings(move).filter((summary) => !FORGETTING.test(summary))).toEqual([]);
    expect(steps(lab, since)).toEqual(["aws-auth"]);
    expect(accessIn(cluster)).toEqual(was);
    expect(cluster.nodes.living).toHaveLength(isOdd ? 2 : 1);
    expect(Object.keys(tf.state()).filter((address) => address.includes("kubernetes_"))).toEqual([]);

    tf.write({ "kubernetes.tf": null });
    const vars = { team: "b", kubernetes_version: "1.34" };
    expect(warnings(await tf.apply({ vars }))).toEqual([]);
    expect(nodeGroupIds(tf)).toEqual(groups);

    since = lab.record.mark();
    expect(warnings(await tf.destroy({ vars }))).toEqual([]);
    expect(steps(lab, since)).toEqual(DESTRUCTION);
    expect(cluster.awsAuth.content).toBeUndefined();
  });
});

test("examples/from-eks-module is the guide's steps for v20", () => {
  const [ready, input] = WIRING;
  const main = example("from-eks-module")["main.tf"];

  expect(main).toContain(
    [PROVIDER, LISTS, RESOURCE, `${ready.trimEnd()}\n`, NODE_ROLES, ...migration("Module v20")].join("\n"),
  );
  expect(main).toContain(input.split("\n")[1]);
});
