import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import {
  addSite,
  changes,
  cleanupOfDeadCluster,
  clusterCleanup,
  KEEP,
  NODE,
  OWNED,
} from "../support/cleanup/leftovers.ts";
import { provisionInstance, provisionStack, startLab, withRealApi, workspace } from "../support/index.ts";

// The sweep deletes only on evidence.

test("a cluster that runs outside EKS is not swept when the name is corrected, and the plan has the inventory", async () => {
  const lab = await startLab();
  const site = addSite(lab);
  const controlPlane = lab.ec2.launch(undefined, { subnetId: site.subnetIds[0], tags: OWNED });
  const { instance } = provisionInstance(lab, site, NODE);
  const { balancer, targetGroup } = provisionStack(lab, site, "ingress.k8s.aws", "shop/web");
  targetGroup.targets = [];
  const tf = await workspace(lab, clusterCleanup(site.vpcId));
  await tf.apply();

  tf.write(clusterCleanup(site.vpcId, "", { cluster: "demo-eks" }));
  const plan = await tf.plan();
  const { text } = await tf.apply({ plan });

  expect(changes(lab)).toEqual([]);
  for (const id of [instance.id, balancer.arn, controlPlane.id]) expect(plan.text).toContain(id);
  expect(text).toMatch(new RegExp(`may run outside EKS.* instance ${controlPlane.id}`));
});

test("a node that would take a keep-tagged disk or interface with it is spared, and so is what CloudFormation made", async () => {
  const { lab, site, tf } = await cleanupOfDeadCluster();
  const { balancer } = provisionStack(lab, site, "ingress.k8s.aws", "shop/adopted");
  balancer.tags["aws:cloudformation:stack-name"] = "edge";
  const [withDisk, withInterface, plain] = [1, 2, 3].map(() => provisionInstance(lab, site, NODE).instance);
  const tags = { [KEEP]: "" };
  const disk = lab.ec2.addVolume({ sizeGiB: 500, instanceId: withDisk.id, deleteOnTermination: true, tags });
  const attachment = { instanceId: withInterface.id, status: "attached", deleteOnTermination: true };
  const eni = lab.ec2.addInterface({ subnetId: site.subnetIds[0], attachment, tags });
  lab.ec2.addVolume({ instanceId: plain.id, deleteOnTermination: false, tags });

  const { text } = await tf.destroy();

  expect([withDisk, withInterface, plain].map(({ state }) => state)).toEqual(["running", "running", "terminated"]);
  expect(lab.inventory()).toEqual(expect.arrayContaining([disk.id, eni.id, balancer.arn]));
  expect(text).toContain(`${withDisk.id} was made by Karpenter, and would take volume ${disk.id} with it`);
  expect(text).toContain(`would take network interface ${eni.id} with it`);
  expect(text).toContain(`${balancer.arn} is part of the CloudFormation stack "edge"`);
});

test("a load balancer stays for another cluster's target group, a target that flaps, or a Lambda function", async () => {
  const { lab, site, tf } = await cleanupOfDeadCluster();
  await lab.createCluster("green");
  lab.elb.healthCheck = { intervalSeconds: 1, unhealthyThreshold: 3 };
  const [shared, late, early, lambda, dead] = ["a", "b", "c", "d", "e"].map((name) =>
    provisionStack(lab, site, "ingress.k8s.aws", name),
  );
  const forward = ({ balancer }, options) =>
    balancer.targetGroupArns.push(lab.elb.addTargetGroup("other", { vpcId: site.vpcId, ...options }).arn);
  forward(shared, { tags: { "elbv2.k8s.aws/cluster": "green" }, targets: [{ id: "10.9.0.1", health: "unhealthy" }] });
  forward(lambda, { targets: [{ id: `arn:aws:lambda:${lab.region}:${lab.account}:function:shop` }] });
  late.targetGroup.targets = [{ id: "10.9.0.2" }];
  early.targetGroup.targets = [{ id: "10.9.0.3" }];
  dead.targetGroup.targets = [{ id: "10.9.0.4", health: "unhealthy" }];
  const plan = await tf.plan({ args: ["-destroy"] });
  // By the count of reads, so that a slow machine does not move the failures. Each is shorter than the window.
  for (const [{ targetGroup }, failing] of [
    [early, 1],
    [late, 3],
  ]) {
    let reads = 0;
    lab.aws.before(
      ({ action, params }) => action.endsWith("TargetHealth") && params.TargetGroupArn === targetGroup.arn,
      () => {
        targetGroup.targets[0].health = ++reads === failing ? "unhealthy" : undefined;
      },
      { times: Infinity },
    );
  }

  const { text } = await tf.apply({ plan });

  const staying = [shared, late, early, lambda].map(({ balancer }) => balancer.arn);
  expect([...lab.elb.loadBalancers.keys()]).toEqual(staying);
  for (const arn of staying) expect(text).toMatch(new RegExp(`${arn} was made .{0,220}? so something else feeds it`));
});

withRealApi(
  "the documented ways to keep a load balancer outlast the controller, which strips a tag put on by hand",
  async () => {
    const page = readFileSync(new URL("../../docs/resources/cluster_cleanup.md", import.meta.url), "utf8");
    const [, annotation, value] = /`(alb\.ingress\.kubernetes\.io\/tags): (.+?)`/.exec(page) ?? [];
    expect(page).toContain(`\`--external-managed-tags=${KEEP}\``);
    const lab = await startLab();
    const { loadBalancer } = await lab.startControllers(await lab.createCluster("demo"));
    await loadBalancer.addIngress("annotated", { [annotation]: value });
    await loadBalancer.addIngress("plain");
    const [annotated, plain] = lab.elb.loadBalancers.values();

    plain.tags[KEEP] = "true";

    await expect.poll(() => plain.tags).not.toHaveProperty([KEEP]);
    expect(annotated.tags).toHaveProperty([KEEP]);
  },
);

test("an unknown value in the provider block replaces neither cleanup", async () => {
  const lab = await startLab();
  const { vpcId, nodes } = addSite(lab);
  const leaked = lab.ec2.addCniInterface({ securityGroupIds: [nodes.id], clusterName: "demo" });
  const hcl = (retries) => `resource "terraform_data" "retries" { input = ${retries} }
    provider "eks" { max_retries = terraform_data.retries.output }
    ${clusterCleanup(vpcId)}
    resource "eks_eni_cleanup" "this" {\ncluster_name = "demo"\nsecurity_group_ids = ["${nodes.id}"]\n}`;
  const tf = await workspace(lab, hcl(3));
  await tf.apply();

  tf.write(hcl(4));

  expect((await tf.apply()).text).toContain("0 added, 1 changed, 0 destroyed");
  expect(lab.ec2.interfaces.has(leaked.id)).toBe(true);
});
