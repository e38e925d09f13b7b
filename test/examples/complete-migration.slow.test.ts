import { expect } from "vitest";
import { DEFAULT_SUBNET, DEFAULT_VPC } from "../lab/aws/network.ts";
import { FREEZE, PREVIEW, run } from "../support/access-entries-guide.ts";
import { expectNoFinding } from "../support/check/examples.ts";
import { example, guideBlocks } from "../support/guides.ts";
import { startLab, withRealApi, workspace } from "../support/index.ts";
import { ourWarnings } from "../support/quiet.ts";
import { DEPLOYER, role } from "../support/stacks.ts";

const guide = (heading: string, language?: string) => guideBlocks("access-entries", heading, language);
const lineOf = (block: string, name: string) => new RegExp(`${name} = .*`).exec(block)[0];
const SELF_MANAGED = role("demo-self-managed");

const selfManagedNodes = (dependsOn: string) => `
  resource "aws_iam_role" "self_managed" {
    name               = "demo-self-managed"
    assume_role_policy = aws_iam_role.nodes.assume_role_policy
  }
  resource "aws_iam_instance_profile" "nodes" { role = aws_iam_role.self_managed.name }
  resource "aws_launch_template" "nodes" {
    image_id      = "ami-0123456789abcdef0"
    instance_type = "t3.small"
    iam_instance_profile { arn = aws_iam_instance_profile.nodes.arn }
  }
  resource "aws_autoscaling_group" "nodes" {
    vpc_zone_identifier = var.subnet_ids
    min_size            = 1
    max_size            = 1
    launch_template { id = aws_launch_template.nodes.id }
    tag {
      key                 = "kubernetes.io/cluster/demo"
      value               = "owned"
      propagate_at_launch = true
    }
    ${dependsOn}
  }`;

withRealApi(
  "examples/complete follows the guide to access entries, and is then destroyed, created and destroyed again",
  async () => {
    const lab = await startLab();
    const admins = lab.iam.role("admins");
    const vars = {
      vpc_id: DEFAULT_VPC,
      subnet_ids: [DEFAULT_SUBNET],
      deployer_role_arn: DEPLOYER,
      admin_role_arn: admins.arn,
    };
    let main = example("complete")["main.tf"].replace("node_roles = [", "$&aws_iam_role.self_managed.arn, ");
    const tf = await workspace(lab, {
      "main.tf": main,
      "nodes.tf": selfManagedNodes("depends_on = [eks_aws_auth.this]"),
      "a.auto.tfvars.json": JSON.stringify(vars),
    });
    async function apply(summary: string): Promise<void> {
      const result = await tf.apply();
      expect(result.text).toContain(summary);
      expect(ourWarnings(result)).toEqual([]);
      const cluster = lab.cluster("demo");
      await cluster.accessEntries.settled();
      expect(await cluster.can(admins.keys(), { verb: "delete", resource: "nodes" })).toBe(true);
      const nodes = cluster.nodes.living.filter(({ role }) => cluster.authenticator.admitsNodes(role));
      expect(nodes.map(({ role }) => role.name).sort()).toEqual(["demo-nodes", "demo-self-managed"]);
    }
    async function destroy(): Promise<void> {
      const since = lab.record.mark();
      await tf.destroy();
      expect(tf.state()).toEqual({});
      expect(lab.record.of("stranded")).toEqual([]);
      const entryGone = (arn) =>
        lab.record.of("access-entry", since).findLast(({ principal }) => principal === arn).index;
      const nodesGone = lab.record.of("node-group", since).filter(({ what }) => what === "DELETED");
      expect(nodesGone).toHaveLength(2);
      expect(entryGone(DEPLOYER)).toBeGreaterThan(nodesGone.at(-1).index);
      expect(entryGone(SELF_MANAGED)).toBeGreaterThan(nodesGone.find(({ name }) => name !== "workers").index);
    }
    await apply("0 changed, 0 destroyed");

    expect(await run(tf, PREVIEW)).toMatchObject({
      code: 0,
      stderr: "",
    });
    // Step 2 has nothing to do.
    expect(lab.cluster("demo").authenticationMode).toBe("API_AND_CONFIG_MAP");

    const { stdout } = await run(tf, FREEZE);
    expect(stdout).toMatch(/# Left to EKS: \S+role\/demo-nodes: .* the managed node group workers/);
    expect(stdout).not.toMatch(/^import /m);
    const entries = stdout
      .replace(/^locals .*?^}\n/ms, guide("3. Freeze the entries")[0])
      .replace(`"${SELF_MANAGED}"`, "aws_iam_role.self_managed.arn");
    tf.write({ "access-entries.tf": entries });
    await apply("3 added, 0 changed, 0 destroyed");

    tf.write({ "ready.tf": guide("4. Confirm that the cluster is ready")[0] });
    await apply("0 added, 0 changed, 0 destroyed");
    expect(tf.outputs()).toEqual({ ready_for_api_mode: true });

    main = main.replace('"API_AND_CONFIG_MAP"', '"API"');
    tf.write({ "ready.tf": null, "main.tf": main });
    await apply("0 added, 1 changed, 0 destroyed");

    const [managed, selfManaged] = guide("6. Remove eks_aws_auth");
    main = main
      .replace(/^resource "eks_aws_auth".*?^}\n/ms, "")
      .replace(/cluster_name += eks_aws_auth.*/, lineOf(managed, "cluster_name"));
    tf.write({ "main.tf": main, "nodes.tf": selfManagedNodes(lineOf(selfManaged, "depends_on")) });
    await apply("0 added, 0 changed, 1 destroyed");

    expect(guide("7. Check the order", "shell")).toEqual(["terraform state pull | terraform-provider-eks check\n"]);
    await expectNoFinding(tf);

    await destroy();
    await apply("0 changed, 0 destroyed");
    await destroy();
  },
);
