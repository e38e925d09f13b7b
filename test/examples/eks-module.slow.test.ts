import { describe, test } from "vitest";
import { DEFAULT_SUBNET, DEFAULT_VPC } from "../lab/aws/network.ts";
import { applyPlanOfAnotherRole, example } from "../support/accounts.ts";
import { expectNoFinding, keepState } from "../support/check/examples.ts";
import { eksBehaviour } from "../support/index.ts";
import { graphOf, OUTPUT_READERS } from "../support/module-graph.ts";
import {
  CREATION,
  DESTRUCTION,
  following,
  guide,
  moduleCall,
  moduleStack,
  modules,
  NEW_STACK,
  nodeGroupIds,
  steps,
  warnings,
} from "../support/module-stacks.ts";
import { expectQuiet } from "../support/quiet.ts";
import { ADMINS, DEPLOYER, role } from "../support/stacks.ts";

const NETWORK = { vpc_id: DEFAULT_VPC, subnet_ids: [DEFAULT_SUBNET] };
const ENI_CLEANUP = guide("Do I need `eks_eni_cleanup` as well?");
const stackOf = (module) => ({ "main.tf": moduleCall(module), ...following(...NEW_STACK, ...ENI_CLEANUP) });

/** What the stand-in would record in the place of a real module. */
async function standInGraph({ major }, context) {
  const standIn = { kind: "stand-in", major } as const;
  const { tf } = await moduleStack(standIn, { ...stackOf(standIn), ...OUTPUT_READERS }, context);
  await tf.apply();
  return graphOf(tf);
}

// The tests of migration and replacement end in a destroy with no leak, and so with no warning.
describe.concurrent.each(modules(19, 20, 21))("$kind module $major", (module) => {
  const files = { ...stackOf(module), ...OUTPUT_READERS };

  test("keeps the order and its node groups through its life, and outlasts a leak", async (context) => {
    const { expect } = context;
    const { lab, tf } = await moduleStack(module, files, context);

    expect(warnings(await tf.apply())).toEqual([]);
    expect(steps(lab)).toEqual(CREATION);
    const cluster = lab.cluster("demo");
    expect([...cluster.nodeGroups.values()].map(({ managed, nodes }) => [managed, nodes.length]).sort()).toEqual([
      [false, 1],
      [true, 1],
    ]);
    const groups = nodeGroupIds(tf);
    expect(groups).toHaveLength(2);
    expect(graphOf(tf)["self-managed nodes"].after).toContain("eks_aws_auth.this");
    if (module.kind === "real") expect.soft(await standInGraph(module, context)).toEqual(graphOf(tf));

    async function change(vars) {
      expect(warnings(await tf.apply({ vars }))).toEqual([]);
      expect(nodeGroupIds(tf)).toEqual(groups);
    }
    tf.write({ "guide.tf": files["guide.tf"].replace("system:masters", "viewers") });
    await change({ team: "b" });
    expect(cluster.awsAuth.mappingOf(ADMINS).groups).toEqual(["viewers"]);
    expect(cluster.tags.team).toBe("b");
    const vars = { team: "b", kubernetes_version: "1.34" };
    await change(vars);
    expect(cluster.version).toBe("1.34");

    eksBehaviour(lab).leaksInterfaces = true;
    const since = lab.record.mark();
    expect(warnings(await tf.destroy({ vars }))).toEqual(["Deleted leaked network interfaces"]);
    expect(steps(lab, since)).toEqual(DESTRUCTION);
    expect(tf.state()).toEqual({});
    expect(lab.inventory()).toEqual([]);
  });
});

const STAND_IN = { kind: "stand-in", major: 21 } as const;

test.concurrent("without eks_eni_cleanup, a leaked interface does block the destroy", async (context) => {
  const { lab, tf } = await moduleStack(STAND_IN, { ...stackOf(STAND_IN), ...following(...NEW_STACK) }, context);
  await tf.apply();
  eksBehaviour(lab).leaksInterfaces = true;

  context.expect((await tf.destroy({ fails: true })).text).toContain("DependencyViolation");
});

const onBothClis = (major) => modules(major).flatMap((each) => ["terraform", "tofu"].map((cli) => ({ ...each, cli })));

describe.concurrent.each(onBothClis(21))("$kind module $major on $cli", ({ cli, ...module }) => {
  test("gives examples/eks-module the order", async (context) => {
    const main = example("eks-module")["main.tf"].replace('"30s"', '"0s"');
    const { lab, tf } = await moduleStack(module, { "main.tf": main }, context, cli);
    lab.ec2.freePlan = true;

    const vars = { ...NETWORK, admin_role_arn: ADMINS, deployer_role_arn: DEPLOYER };
    const created = await applyPlanOfAnotherRole(tf, vars);
    context.expect(warnings(created)).toEqual([]);
    context.expect(steps(lab)).toEqual(CREATION);
    await expectNoFinding(tf);
    if (cli === "tofu") keepState(module, tf, "eks-module");
    else await expectQuiet("eks-module", tf, created, vars);
  });
});

describe.concurrent.each(onBothClis(20))("$kind module $major on $cli", ({ cli, ...module }) => {
  test("gives examples/from-eks-module the order", async (context) => {
    const { "main.tf": main, "cleanup.tf": cleanup } = example("from-eks-module");
    const inputs = `${main}${cleanup}`.match(/(?<=^# {3})\w+ = .*/gm).join("\n");
    const files = {
      "main.tf": main.replace(/workers-node-group-\d+/, "demo-workers"),
      "cleanup.tf": cleanup,
      "module.tf": moduleCall(module),
      ...following(guide("Node roles in a new stack")[0], `module "eks" {\n${inputs}\n}`),
    };
    const { lab, tf } = await moduleStack(module, files, context, cli);

    const vars = { cluster: { name: "demo", ...NETWORK } };
    const created = await tf.apply({ vars });
    context.expect(steps(lab)).toEqual(CREATION);
    await expectNoFinding(tf);
    if (cli === "terraform") keepState(module, tf, "from-eks-module");
    else await expectQuiet("from-eks-module", tf, created, vars);
  });
});

describe.concurrent.each(modules(21).filter(({ kind }) => kind === "real"))("$kind module $major", (module) => {
  test("admits whoever plans, until the guide's fixed ARN takes that entry over", async (context) => {
    const call = moduleCall(module).replace(/.*_node_groups +=.*/g, "");
    const { lab, tf } = await moduleStack(module, { "main.tf": call }, context);
    const asPlanner = () => tf.actAs(lab.iam.role("plan").allowAll());
    asPlanner();
    context.expect((await tf.plan()).stdout).toMatch(/principal_arn += "\S+role\/plan"/);
    tf.actAs(lab.deployer);
    await tf.apply();

    const entry = guide("Terraform's access")[0].replace("deployer =", "cluster_creator =");
    tf.write({ "main.tf": call.replace(/enable_cluster_creator.*/, ""), ...following(entry) });
    asPlanner();
    context.expect((await tf.plan()).changes).toEqual({});
  });

  test("needs a second apply for the scope of an access policy, as the guide warns", async (context) => {
    const viewers = (namespace) => `access_entries = { viewers = {
      principal_arn = "${role("viewers")}"
      policy_associations = { view = {
        policy_arn   = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy"
        access_scope = { type = "namespace", namespaces = ["${namespace}"] }
      } }
    } }`;
    const { lab, tf } = await moduleStack(
      module,
      { ...stackOf(module), "main.tf": moduleCall(module, viewers("a")) },
      context,
    );
    const principal = lab.iam.role("viewers");
    async function scopesAfterApply() {
      await tf.apply();
      return [...lab.cluster("demo").accessEntries.of(principal).policies.values()].map(({ namespaces }) => namespaces);
    }
    context.expect(await scopesAfterApply()).toEqual([["a"]]);

    tf.write(moduleCall(module, viewers("b")));
    context.expect(await scopesAfterApply()).toEqual([]);
    context.expect(await scopesAfterApply()).toEqual([["b"]]);
  });
});
