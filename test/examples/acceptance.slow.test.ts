import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe } from "vitest";
import { leftInLab, prepareLab, startSuite } from "../../scripts/acceptance/lab.ts";
import { QUESTIONS } from "../../scripts/acceptance/results.ts";
import { ACCOUNT, Lab, REGION, requests, withRealApi } from "../support/index.ts";
import { role } from "../support/stacks.ts";

// Every run here is in a sandbox whose only AWS is the test's own lab.

async function scene({ onTestFinished }) {
  const lab = await Lab.start();
  onTestFinished(() => lab.close());
  const sandbox = await prepareLab(lab);
  // As in a workspace, these save CPU time. A run with --lab makes a sandbox of its own, which has neither.
  Object.assign(sandbox.env, { GOGC: "400", TF_DISABLE_PLUGIN_TLS: "1" });
  const output = join(sandbox.root, "runs");
  const start = (...args) => startSuite(sandbox, [...args, `--output=${output}`]);
  const folder = () => join(output, readdirSync(output)[0]);
  const report = () => readFileSync(join(folder(), "report.md"), "utf8");
  const run = () => start(`--account=${ACCOUNT}`, `--region=${REGION}`, "--yes");
  return { lab, sandbox, output, start, run, folder, report };
}

describe.concurrent("the acceptance suite", () => {
  withRealApi("passes on the lab, and its report answers each question and is safe to share", async (context) => {
    const { expect } = context;
    const { sandbox, start, folder, report } = await scene(context);
    sandbox.env.PATH += `:${process.env.PATH}`;

    const { code, stdout, text } = await start("--lab").result;

    expect(code, stdout).toBe(0);
    expect(text).toMatch(/this creates in account 111122223333 and us-west-2: - a VPC.* Stage: create/);
    expect(text).toContain("All that the run made was destroyed. The lab's own records agree.");
    expect(readdirSync(folder()).sort()).toEqual(["report.md", "terraform.log"]);
    expect(report().match(/^\d\. .*: held$/gm)).toHaveLength(5);
    expect(report()).toContain("say nothing about AWS");
    // A load balancer's random name can hold twelve digits in a row.
    const withoutRandomNames = report().replace(/\ba[\da-f]{31}\b/g, "");
    expect(withoutRandomNames).not.toMatch(/\d{12}|arn:|127\.0\.0\.1|https?:|k8s-aws-v1|deployer|\/tmp/);
    const answerTo = (question) => report().split(`### ${question}\n\n`)[1].split("###")[0];
    const answers = Object.fromEntries(Object.entries(QUESTIONS).map(([id, question]) => [id, answerTo(question)]));
    const like = (pattern) => expect.stringMatching(pattern);
    expect(answers).toEqual({
      webhook: like(/^Settled.*new entry: accepted.*mapUsers: refused with 403.*DELETE: accepted/s),
      annotation: like(/^Settled.*added, the annotation was kept.*there.*removed, the annotation was kept.*absent/s),
      policy: like(/^Settled.*A request was allowed within \d.*the caller may do everything/s),
      creator: like(/^Settled.*Unmapped: kubernetes-admin.*groups: mapped-creator.*may not.*Accounts: <arn>.*may not/s),
      fargate: like(/^Not settled.*a FARGATE_LINUX access entry.*Why not: No scheduler took up the pod/s),
      identity: like(/^Not settled.*1\.34.*constant, and 0.*1\.36.*constant, and 0.*Why not: .*CREATING or UPDATING/s),
      readyz: like(/^Settled.*1\.34 answered 200.*1\.36 answered 200/s),
      managed: like(/^Not settled.*DescribeVolumes accepted it.*Why not: .*GovCloud and one in China/s),
      leftovers: like(
        /^Not settled.*service-name = default\/classic.*Deleted what.*destroy: nothing.*Why not: .*Karpenter/s,
      ),
    });
  });

  withRealApi("fails each promise that is broken on purpose, and still destroys everything", async (context) => {
    const { expect } = context;
    const { lab, run, report } = await scene(context);
    const suite = run();
    const stage = () => suite.output.match(/(?<=^Stage: )\w+/gm)?.at(-1);
    lab.onCluster((cluster) => {
      const { door, awsAuth, name } = cluster;
      const during = (title, matches) => (request) => stage() === title && matches(request);
      const isGet = (suffix) => (request) => request.method === "GET" && request.path.endsWith(suffix);
      // 1. The caller's rights have not arrived when the cluster is called ready.
      door.fail(during("create", isGet("/namespaces/kube-public")), 403);
      // 2 and 3. The provider's write takes a person's entry and the living node's with it.
      const addsRole = (request) => requests.writeAwsAuth(request) && request.body.includes(`${name}-added`);
      door.after(during("change", addsRole), async () => {
        for (const lost of ["by-hand", "nodes"]) await awsAuth.removeRole(role(`${name}-${lost}`));
      });
      // 4. The new cluster ends up without the Kubernetes object.
      const object = "/api/v1/namespaces/default/configmaps/first";
      const afterReplacing = (request) => isGet(object)(request) && suite.output.includes("One apply replaces");
      door.before(afterReplacing, () => cluster.admin("DELETE", object));
      // 3. In the destroy, the mapping goes before the node.
      door.before(during("destroy", requests.readAwsAuth), () => awsAuth.removeRole(role(`${name}-nodes`)));
      // 5. The finalizer wait cannot see Services, and ends before the held one is let go.
      door.fail(during("destroy", isGet("/api/v1/services")), 403, { times: Infinity });
      door.before(isGet("/services/held"), () => suite.printed("eks_finalizer_wait.this: Destruction complete"));
    });
    // 5. The cleanup cannot delete a load balancer.
    const inFirstDestroy = ({ action }) =>
      action.endsWith(":DeleteLoadBalancer") && !suite.output.includes("Destroying what");
    lab.aws.fail(inFirstDestroy, "denied", { times: Infinity });

    const { code, stdout } = await suite.result;

    expect(report().match(/^\d\. .*: FAILED$/gm), stdout).toHaveLength(5);
    expect(report().match(/(?<=^- ).*(?=: FAILED$)/gm)).toEqual([
      "When eks_cluster_ready ends, the API answers the caller and lets it read",
      "The entries of EKS, of another resource and of a person outlast later applies",
      "A mapping that is dropped while its node runs stays, and is listed in retained_roles",
      "During destroy, the node's mapping stays for as long as its instance runs",
      "The new cluster has the mappings, the Kubernetes object and a node",
      "The next plan is empty",
      "eks_finalizer_wait ends only after a pending finalizer has gone",
      "One destroy succeeds",
      "Nothing is left after it",
    ]);
    expect(report()).toContain("User: <arn> is not authorized");
    expect(report()).not.toContain(ACCOUNT);
    expect([code, leftInLab(lab)]).toEqual([1, []]);
  });

  withRealApi(
    "leaves nothing when Ctrl-C comes in the middle of a create, and again in the destroy",
    async (context) => {
      const { expect } = context;
      const { lab, run, report } = await scene(context);
      const suite = run();
      const interrupts = ["eks:CreateCluster", "ec2:DeleteVpc"].map((action) =>
        lab.aws.after(action, () => suite.interrupt()),
      );

      const { code, stdout } = await suite.result;

      expect([code, leftInLab(lab)], stdout).toEqual([130, []]);
      expect(interrupts.map(({ hits }) => hits)).toEqual([1, 1]);
      expect(stdout).not.toContain("Stage: change");
      expect(report()).toMatch(/Apply waits: not run.*It was interrupted.*All that the run made was destroyed/s);
    },
  );

  withRealApi("names what it could not destroy after a failed apply, and --destroy finishes that", async (context) => {
    const { expect } = context;
    const { lab, sandbox, run, folder, report } = await scene(context);
    lab.deployer.deny("ec2:CreateSubnet", "ec2:DeleteVpc");

    const failed = await run().result;

    expect(failed.code, failed.stdout).toBe(1);
    expect(report()).toMatch(/Apply waits: FAILED.*These were not destroyed.*VPC vpc-<id>/s);
    const [, printed] = /NOT destroyed.* VPC vpc-.* npm run acceptance -- --destroy '(.*)'/.exec(failed.text);
    const finish = () => startSuite(sandbox, ["--destroy", printed]).result;
    sandbox.actAs(lab.iam.role("other", { account: "444455556666" }));
    expect(await finish()).toMatchObject({ code: 1, text: expect.stringContaining("not 111122223333") });

    lab.deployer.allowAll();
    sandbox.actAs(lab.deployer);
    expect([(await finish()).code, leftInLab(lab)]).toEqual([0, []]);
    expect(existsSync(join(folder(), "stack"))).toBe(false);
  });

  withRealApi("refuses another account, and creates nothing without consent", async (context) => {
    const { expect } = context;
    const { lab, start, output } = await scene(context);

    for (const [args, message] of [
      [["--account=444455556666", "--yes"], "The credentials are for account 111122223333, not 444455556666"],
      [[`--account=${ACCOUNT}`], "There is no terminal to ask on, so add --yes"],
      [["--yes"], "Give --account and --region"],
    ]) {
      const result = await start(...args, `--region=${REGION}`).result;
      expect(result).toMatchObject({ code: 1, text: expect.stringContaining(message) });
    }

    expect(lab.record.of("aws").map(({ action }) => action)).toEqual(Array(2).fill("sts:GetCallerIdentity"));
    expect(existsSync(output)).toBe(false);
  });

  withRealApi("refuses the root user, and goes on to ask an IAM user for consent", async (context) => {
    const { expect } = context;
    const { lab, sandbox, start } = await scene(context);
    const run = () => start(`--account=${ACCOUNT}`, `--region=${REGION}`).result;

    sandbox.actAs(Object.assign(lab.iam.user("owner").keys(), { arn: `arn:aws:iam::${ACCOUNT}:root` }));
    expect(await run()).toMatchObject({ code: 1, text: expect.stringContaining("Use a role or an IAM user") });

    sandbox.actAs(lab.iam.user("wren"));
    expect((await run()).text).toMatch(/user\/wren, this creates in account .* add --yes/);
  });
});
