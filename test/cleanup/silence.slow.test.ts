import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { version } from "../../package.json";
import { addLeftovers, addSite, cleanupOfDeadCluster, clusterCleanup, OWNED } from "../support/cleanup/leftovers.ts";
import { addClusterSecurityGroup, provisionService, provisionStack, startLab, workspace } from "../support/index.ts";

// The sweep's silence means that all is well.

test("in the wrong region create fails, and older state warns at each refresh", async () => {
  const lab = await startLab();
  const { id: vpcId } = lab.ec2.addVpc({ region: "eu-west-1" });
  const tf = await workspace(lab, clusterCleanup(vpcId));

  const { text } = await tf.apply({ fails: true });
  expect(text).toMatch(new RegExp(`Error: VPC not found.*vpc_id.*no VPC ${vpcId} in us-west-2.*same region`));
  expect(tf.state()).toEqual({});

  await tf.apply({ env: { AWS_REGION: "eu-west-1" } });
  writeFileSync(tf.stateFile, readFileSync(tf.stateFile, "utf8").replaceAll("eu-west-1", "us-west-2"));
  const plan = await tf.plan();
  expect([plan.empty, plan.text]).toEqual([true, expect.stringMatching(/Warning: VPC not found.*clean up nothing/)]);
});

test("refresh warns of a misspelt name, of a cluster in another VPC, and when it cannot ask; it never fails", async () => {
  const lab = await startLab({ backend: "embedded" });
  const [{ vpcId }, other] = [addSite(lab, "prod"), lab.ec2.addVpc().id];
  addClusterSecurityGroup(lab, await lab.createCluster("prod", { vpcId }));
  const right = clusterCleanup(vpcId, "", { cluster: "prod" });
  const tf = await workspace(lab, right);
  await tf.apply();
  const since = lab.record.mark();
  expect((await tf.plan()).text).not.toContain("Warning");
  expect(lab.record.of("aws", since).map(({ action }) => action)).toEqual(["eks:DescribeCluster"]);

  tf.write(
    right +
      clusterCleanup(vpcId, "", { name: "misspelt", cluster: "production" }) +
      clusterCleanup(other, "", { name: "astray", cluster: "prod" }),
  );
  await tf.apply();
  const { text } = await tf.plan();
  expect(text).toContain(`EKS has no cluster "production" in us-west-2, but ${vpcId} holds "prod"`);
  expect(text).toContain(`is in ${vpcId}, but this cleanup is for ${other}`);

  lab.deployer.deny("eks:DescribeCluster");
  expect((await tf.plan()).text).toMatch(/No changes.*Warning: Could not check the cleanup's cluster/);
});

test("a proxy's page or an empty reply in ELB's place is an error, whether to a search or to a deletion", async () => {
  const { lab, site, tf } = await cleanupOfDeadCluster();
  const { balancer } = provisionStack(lab, site, "ingress.k8s.aws", "shop/web");

  for (const [action, fault] of [
    ["elasticloadbalancing:*", "proxy-page"],
    ["elasticloadbalancing:*", "empty-reply"],
    ["elasticloadbalancing:DeleteLoadBalancer", "proxy-page"],
  ]) {
    const rule = lab.aws.fail(action, fault, { times: Infinity });
    const { text } = await tf.destroy({ fails: true });
    rule.remove();
    expect(text).toMatch(/Error: AWS request failed.*the reply is not AWS's/);
    expect(text).not.toContain("Deleted what the cluster left");
  }
  expect(lab.elb.loadBalancers.has(balancer.arn)).toBe(true);
});

test("an older Karpenter's node goes, and whatever names the cluster and stays is named", async () => {
  const { lab, site, tf } = await cleanupOfDeadCluster();
  const launch = (tags, subnetId = site.subnetIds[0]) => lab.ec2.launch(undefined, { subnetId, tags });
  const older = launch({ ...OWNED, "karpenter.sh/provisioner-name": "default" });
  const otherVpc = addSite(lab);
  const staying = [
    launch(OWNED).id,
    launch({ "eks:cluster-name": "demo" }).id,
    launch({ ...OWNED, "karpenter.sh/provisioner-name": "default" }, otherVpc.subnetIds[0]).id,
    provisionService(lab, otherVpc, "classic", "shop/astray").balancer.name,
    lab.elb.addLoadBalancer("unmarked", { subnetIds: site.subnetIds, tags: OWNED }).arn,
    lab.ec2.addInterface({ subnetId: site.subnetIds[0], attachment: { status: "attached" }, tags: OWNED }).id,
    lab.ec2.addVolume({ tags: { KubernetesCluster: "demo" } }).id,
    lab.iam.addProfile("demo-nodes", { tags: OWNED }).name,
  ];

  const { text } = await tf.destroy();

  expect(older.state).toBe("terminated");
  const report = text.slice(text.indexOf("Deleted what the cluster left"));
  for (const id of staying) expect(report).toMatch(new RegExp(`${id} (names the cluster|may hold data)`));
});

test("the log of a sweep that is killed has each deletion and what was awaited, and AWS sees who made them", async () => {
  const { lab, site, tf } = await cleanupOfDeadCluster();
  lab.elb.interfacesLingerMs = 600_000;
  const { instance, ingress } = addLeftovers(lab, site);

  const destroy = await tf.start("destroy", { env: { TF_LOG_PROVIDER: "info" } });
  const deletions = () => destroy.output.match(/: Deleted:.*/g)?.join() ?? "";
  // Kinds are deleted side by side, so these lines come in any order.
  await destroy.printed("has not yet been released by its deleted load balancer");
  for (const id of [instance.id, ingress.balancer.arn]) await expect.poll(deletions).toContain(id);
  destroy.kill();

  expect((await destroy.result).code).toBeNull();
  const calls = lab.record.of("aws");
  expect(calls.filter(({ userAgent }) => !userAgent.includes(`terraform-provider-eks/${version}`))).toEqual([]);
});
