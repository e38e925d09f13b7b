import { expect, test } from "vitest";
import { DEFAULT_SUBNET } from "../lab/aws/network.ts";
import { example } from "../support/accounts.ts";
import { expectNoFinding } from "../support/check/examples.ts";
import { addClusterSecurityGroup, eksBehaviour, workspace } from "../support/index.ts";
import { steps } from "../support/module-stacks.ts";
import { expectQuiet } from "../support/quiet.ts";
import { settledCluster } from "../support/stacks.ts";

test("examples/self-managed-nodes maps its Auto Scaling group first, and unmaps it last", async () => {
  const { lab, cluster } = await settledCluster();
  const clusterGroup = addClusterSecurityGroup(lab, cluster);
  eksBehaviour(lab).leaksInterfaces = true;
  lab.ec2.freePlan = true;
  const tf = await workspace(lab, example("self-managed-nodes"));
  const vars = { cluster_name: "demo", vpc_id: cluster.vpcId, subnet_ids: [DEFAULT_SUBNET] };
  let since = lab.record.mark();

  const created = await tf.apply({ vars });
  expect(cluster.nodes.living.map(({ role }) => role.name)).toEqual(["demo-self-managed"]);
  await expectNoFinding(tf);
  expect(steps(lab, since)).toEqual(["aws-auth", "nodes"]);
  await expectQuiet("self-managed-nodes", tf, created, vars);
  since = lab.record.mark();
  await tf.destroy({ vars });

  expect(steps(lab, since)).toEqual(["nodes", "aws-auth"]);
  expect(lab.ec2.contentsOf(cluster.vpcId)).toEqual([DEFAULT_SUBNET, clusterGroup.id]);
});
