import { expect, test } from "vitest";
import { CLIS, provisionService, type Result, startLab, workspace } from "../support/index.ts";
import { addSite, clusterCleanup, finalizerWait } from "./leftovers.ts";
import { awsAuth, mapped, role, settledCluster } from "./stacks.ts";

// Both CLIs print only the first of the warnings that share a summary.

function admins(...names: string[]): string {
  const entries = names.map(
    (name) => `${name} = { rolearn = "${role(name)}", username = "${name}", groups = ["system:masters"] }`,
  );
  return `roles = {\n${entries.join("\n")}\n}`;
}

/** The text of each warning with this summary, by the address that it was printed for. */
function printed({ text }: Result, summary: string): Record<string, string> {
  expect(text).not.toMatch(/more similar warning/);
  const warnings = text.split("Warning: ").filter((warning) => warning.startsWith(summary));
  return Object.fromEntries(warnings.map((warning) => [/ with (\S+),/.exec(warning)?.[1], warning]));
}

test.each(CLIS)("%s prints the warnings of every resource on one cluster, also behind an alias", async (cli) => {
  const { lab, cluster } = await settledCluster();
  await (await workspace(lab, awsAuth(admins("ann", "bo", "cy")), { cli })).apply();
  const stack = (ann: string[], bo: string[], cy: string[]) =>
    [
      'provider "eks" {}\nprovider "eks" { alias = "other" }\n',
      awsAuth(admins(...ann), { name: "first" }),
      awsAuth(admins(...bo), { name: "second" }),
      awsAuth(`provider = eks.other\n${admins(...cy)}`, { name: "aliased" }),
      awsAuth(`count = 2\non_destroy = "retain"\n${admins("di")}`, { name: "twin" }),
    ].join("");
  const tf = await workspace(lab, stack(["ann"], ["bo"], ["cy"]), { cli });
  await tf.apply();

  tf.write(stack([], [], []));
  expect(printed(await tf.apply(), "Access remains through another owner")).toEqual({
    "eks_aws_auth.first": expect.stringContaining(role("ann")),
    "eks_aws_auth.second": expect.stringContaining(role("bo")),
    "eks_aws_auth.aliased": expect.stringContaining(role("cy")),
  });
  expect(mapped(cluster)).toEqual(["ann", "bo", "cy", "di"]);

  // These two have the same configuration, and their warnings the same words.
  const { text } = await tf.destroy();
  expect(text.match(/these keep their access to cluster "demo" in us-west-2: \S+role\/di/g)).toHaveLength(2);
});

test.each(["terraform", "tofu"])("%s prints what each teardown resource will delete and has deleted", async (cli) => {
  const lab = await startLab();
  const names = ["blue", "green"];
  const sites = names.map((name) => addSite(lab, name));
  const hcl = sites.map(({ clusterName: name, vpcId, nodes }) =>
    [
      clusterCleanup(vpcId, "", { name, cluster: name }),
      finalizerWait("", { name, cluster: name }),
      `resource "eks_eni_cleanup" "${name}" {\ncluster_name = "${name}"\nsecurity_group_ids = ["${nodes.id}"]\n}\n`,
    ].join(""),
  );
  const clusters = await Promise.all(
    names.map((name, index) => lab.createCluster(name, { vpcId: sites[index].vpcId })),
  );
  const tf = await workspace(lab, hcl.join(""), { cli });
  await tf.apply();
  const balancers = sites.map((site) => provisionService(lab, site, "classic", "shop/web").balancer.name);
  for (const cluster of clusters) await cluster.delete();
  const each = (type: string, ids: string[]) =>
    Object.fromEntries(names.map((name, index) => [`${type}.${name}`, expect.stringContaining(ids[index])]));

  const interfaces = sites.map(
    ({ clusterName, nodes }) => lab.ec2.addCniInterface({ securityGroupIds: [nodes.id], clusterName }).id,
  );
  const first = await tf.destroy({ args: names.map((name) => `-target=eks_eni_cleanup.${name}`) });
  expect(printed(first, "Deleted leaked network interfaces")).toEqual(each("eks_eni_cleanup", interfaces));

  const rest = await tf.destroy();
  expect(printed(rest, "Destroying this cleans up")).toEqual(each("eks_cluster_cleanup", balancers));
  expect(printed(rest, "Deleted what the cluster left")).toEqual(each("eks_cluster_cleanup", balancers));
  expect(printed(rest, "Stopped waiting")).toEqual(each("eks_finalizer_wait", names));
});
