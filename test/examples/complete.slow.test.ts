import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { TestContext } from "vitest";
import { program } from "../../scripts/setup.mjs";
import { DEFAULT_SUBNET, DEFAULT_VPC } from "../lab/aws/network.ts";
import { applyPlanOfAnotherRole, example, watchKubernetesHosts } from "../support/accounts.ts";
import { expectNoFinding } from "../support/check/examples.ts";
import { Command } from "../support/command.ts";
import { type Cli, Lab, withRealApi, workspace } from "../support/index.ts";
import { expectQuiet } from "../support/quiet.ts";
import { ADMINS, DEPLOYER, mapped, writes } from "../support/stacks.ts";

const SETTINGS = "/api/v1/namespaces/default/configmaps";
const VARS = {
  vpc_id: DEFAULT_VPC,
  subnet_ids: [DEFAULT_SUBNET],
  deployer_role_arn: DEPLOYER,
  admin_role_arn: ADMINS,
};

/** What matters in the chart of the load balancer controller. No pod answers the webhook. */
const LOAD_BALANCER_CHART = `
apiVersion: v1
kind: ServiceAccount
metadata: { name: aws-load-balancer-controller, namespace: kube-system }
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: { name: aws-load-balancer-webhook }
webhooks:
  - name: ingress.elbv2.k8s.aws
    clientConfig: { service: { name: webhook, namespace: kube-system } }
    rules: [{ apiGroups: [networking.k8s.io], apiVersions: [v1], resources: [ingresses], operations: [CREATE, UPDATE] }]
    admissionReviewVersions: [v1]
    sideEffects: None
`;

const CREATION = [
  "cluster demo ACTIVE",
  `access-entry ${DEPLOYER} created`,
  "aws-auth written by the provider",
  "node-group workers ACTIVE",
  "object created",
];

/** The steps whose order matters. */
function milestones(lab: Lab, since: number): string[] {
  return lab.record.events.slice(since).flatMap((event) => {
    if (event.type === "aws-auth" && event.by === DEPLOYER)
      return `aws-auth ${event.what === "deleted" ? "deleted" : "written"} by the provider`;
    if (event.type === "kubernetes" && event.path.startsWith(SETTINGS) && Number(event.status) < 300)
      return { POST: "object created", DELETE: "object deleted" }[event.method] ?? [];
    if (event.type === "access-entry" && event.principal === DEPLOYER && event.what !== "updated")
      return `access-entry ${DEPLOYER} ${event.what}`;
    if (event.type === "cluster" && /ACTIVE|DELETED/.test(event.what)) return `cluster demo ${event.what}`;
    if (event.type === "node-group" && /ACTIVE|DELETED/.test(event.what)) return `node-group workers ${event.what}`;
    return event.type === "stranded" ? "nodes stranded" : [];
  });
}

async function createdStack(cli: Cli, { expect, onTestFinished }: TestContext) {
  const lab = await Lab.start({ backend: "real" });
  onTestFinished(() => lab.close());
  const tf = await workspace(lab, example("complete"), { cli });
  const hosts = watchKubernetesHosts(tf);

  lab.ec2.freePlan = true;
  const created = await applyPlanOfAnotherRole(tf, VARS);
  expect(milestones(lab, 0)).toEqual(CREATION);
  await expectNoFinding(tf);
  expect(hosts()).toEqual([expect.stringContaining("/no-access-to-the-eks-cluster"), lab.cluster("demo").endpoint]);

  async function replace(vars: object) {
    const [old, since] = [lab.cluster("demo"), lab.record.mark()];
    await tf.apply({ vars: { ...vars }, args: ["-replace=aws_eks_cluster.this"] });

    const cluster = lab.cluster("demo");
    const steps = milestones(lab, since);
    expect(steps.slice(steps.indexOf("cluster demo DELETED") + 1)).toEqual(CREATION);
    expect(steps).not.toContain("nodes stranded");
    expect(steps).not.toContain("object deleted");
    expect(hosts()).toEqual([old.endpoint, cluster.endpoint]);
    expect(mapped(cluster)).toEqual(["admins", "demo-nodes"]);
    expect(cluster.nodes.living).toHaveLength(1);
    expect((await cluster.admin("GET", `${SETTINGS}/settings`)).data).toEqual({ cluster: "demo" });
  }
  return { lab, tf, created, hosts, replace };
}

// Side by side, because hashicorp/aws sleeps for up to a minute before it deletes a cluster.
withRealApi.concurrent("examples/complete goes through its whole life on Terraform", async (context) => {
  const { expect } = context;
  const { lab, tf, created, hosts, replace } = await createdStack("terraform", context);
  const first = lab.cluster("demo");
  expect((await tf.plan({ vars: VARS })).empty).toBe(true);

  const vars = { ...VARS, tags: { team: "b" } };
  let since = lab.record.mark();
  await tf.apply({ vars });
  expect(first.tags).toEqual({ team: "b" });
  expect(lab.record.timeline(since)).toEqual([]);
  expect(writes(lab, since)).toEqual([]);
  expect(new Set(hosts())).toEqual(new Set([first.endpoint]));

  await expectQuiet("complete", tf, created, vars);
  hosts();

  await replace(vars);

  since = lab.record.mark();
  await tf.destroy({ vars });
  expect(milestones(lab, since)).toEqual([
    "object deleted",
    "node-group workers DELETED",
    "aws-auth deleted by the provider",
    `access-entry ${DEPLOYER} deleted`,
    "cluster demo DELETED",
  ]);
  expect(new Set(hosts())).toEqual(new Set([lab.cluster("demo").endpoint]));
  expect(tf.state()).toEqual({});
});

withRealApi.concurrent("examples/complete replaces its cluster in one apply on OpenTofu", async (context) => {
  await (await createdStack("tofu", context)).replace(VARS);
});

withRealApi.concurrent(
  "a second shell applies and destroys examples/complete on `npm run lab`",
  async ({ expect, onTestFinished }) => {
    const cwd = fileURLToPath(new URL("../..", import.meta.url));
    const server = new Command(process.execPath, ["--import", "tsx", "scripts/lab.ts"], { cwd, env: process.env });
    onTestFinished(() => server.kill());
    await server.printed("Ctrl-C ends the lab");
    const exports = server.output.match(/^(export|unset) .*/gm).join("\n");
    const [, script] = /or in short: \. (.*)/.exec(server.output);
    // This other lab only lends a home, and AWS settings that the printed commands must undo.
    const other = await Lab.start();
    onTestFinished(() => other.close());
    const tools = [await program("aws"), await program("kubectl")].map(dirname);
    const PATH = [...tools, process.env.PATH].join(":");
    const env = { PATH, KUBE_CONFIG_PATH: "/missing", AWS_PROFILE: "production", AWS_ENDPOINT_URL_EKS: other.aws.url };
    const shell = await workspace(other, example("complete"), { env });
    const run = (commands) => shell.spawn("/bin/sh", ["-ec", `${exports}\n${commands}`]).result;

    const life = await run(`terraform init; terraform apply -auto-approve
      aws eks update-kubeconfig --name demo; kubectl get configmap settings
      kubectl create -f ${shell.file("chart.yaml", LOAD_BALANCER_CHART)}
      kubectl create ingress shop --class alb --default-backend shop:80
      kubectl wait ingress/shop --for 'jsonpath={.metadata.finalizers[0]}' --timeout 2m
      terraform destroy -auto-approve`);
    expect(life.code, life.text).toBe(0);
    expect(other.record.of("aws")).toEqual([]);
    expect(existsSync(join(shell.home, ".kube", "config"))).toBe(false);
    expect(server.output).toMatch(
      /demo is ACTIVE.*created aws-auth.*joined.*POST \S+configmaps on demo.* left.*deleted aws-auth.*demo is DELETED/s,
    );

    expect(server.output).toMatch(/demo is DELETED.*load balancer \S+ is deleted/s);

    shell.write('resource "aws_cloudwatch_log_group" "this" {}');
    const refusal = await run("terraform apply -auto-approve");
    expect(refusal.text).toContain("The lab does not implement logs:CreateLogGroup");
    expect(server.output).toContain("the lab refused logs:CreateLogGroup");

    server.interrupt();
    expect(await server.result).toMatchObject({ code: 0, text: expect.stringContaining("The lab has ended") });
    expect(server.output).toContain("Nothing was left");
    expect(existsSync(script)).toBe(false);
  },
);
