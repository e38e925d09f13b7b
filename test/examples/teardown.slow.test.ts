import { describe, test } from "vitest";
import { applyPlanOfAnotherRole, command, example } from "../support/accounts.ts";
import { expectNoFinding, fixAndApply, installAsRemote, keepState } from "../support/check/examples.ts";
import { reportOn } from "../support/check/stacks.ts";
import { confineOurProvider } from "../support/cleanup/policies.ts";
import { guideBlocks } from "../support/guides.ts";
import { withRealApi } from "../support/index.ts";
import { modules } from "../support/module-stacks.ts";
import { expectQuiet, ourWarnings } from "../support/quiet.ts";
import { NAME, teardownExample, teardownStack, withoutOurProvider } from "../support/teardown-stack.ts";

const NAT_GATEWAY = "module.vpc.aws_nat_gateway.this[0]";

/** Seconds in place of the many minutes for which hashicorp/aws retries. */
function impatient(files: Record<string, string>): Record<string, string> {
  const limit = (type, name) => `resource "${type}" "${name}" {\n timeouts { delete = "3s" }\n}\n`;
  return {
    ...files,
    "eks/timeouts_override.tf": limit("aws_security_group", "node"),
    "vpc/timeouts_override.tf":
      limit("aws_subnet", "private") + limit("aws_subnet", "public") + limit("aws_internet_gateway", "this"),
  };
}

/** What the controller's webhook admits. It answers 10 s after its release has returned, and the app has a Service. */
const WAIT_THEN_APP = [
  { name: "terraform-provider-eks-dry-run", dryRun: true },
  { name: "web", dryRun: false },
];

test("the guide's wiring is the example's", ({ expect }) => {
  const linesOf = (hcl: string) => hcl.split("\n").map((line) => line.replace(/ +/g, " "));
  const snippets = ["Wiring the cleanup", "Wiring the wait"].flatMap((heading) => guideBlocks("teardown", heading));
  const lines = linesOf(example("teardown")["main.tf"]);

  expect(snippets.flatMap(linesOf).filter((line) => !lines.includes(line))).toEqual([]);
});

const withVersion20 = modules(21, 20).filter(({ kind, major }) => kind === "real" || major === 21);

describe.concurrent.each(withVersion20)("examples/teardown, $kind module $major", (module) => {
  withRealApi("is destroyed by one command and the published policy, with nothing left", async (context) => {
    const { expect } = context;
    const stack = await teardownStack(module, teardownExample(module), context);
    const { lab, tf, makeBusy, before, everything } = stack;
    await expectQuiet("teardown", tf, await applyPlanOfAnotherRole(tf));
    expect(stack.controllers().loadBalancer.webhook.admitted).toEqual(WAIT_THEN_APP);
    await expectNoFinding(tf);
    expect(reportOn(tf).notes).toEqual([]);
    keepState(module, tf, `teardown-${module.major}`);
    await makeBusy();
    const asked = confineOurProvider(tf, lab.cluster(NAME));

    // A disruption budget blocks the drain until the wait is reached, which Helm's own wait would never allow.
    const { karpenter } = stack.controllers();
    karpenter.drainBlocked = true;
    const unblock = lab.cluster(NAME).door.before(
      ({ path }) => path.endsWith("/nodeclaims"),
      () => Object.assign(karpenter, { drainBlocked: false }),
      { skip: 5 },
    );

    const { text } = await tf.destroy({ args: ["-parallelism=1"] });

    expect(unblock.hits).toBe(1);
    expect(text).not.toMatch(/Stopped waiting|Could not wait/);
    expect(asked()).toContain("ec2:TerminateInstances");
    expect(asked().filter((action) => action.endsWith(" denied"))).toEqual([]);
    expect(tf.state()).toEqual({});
    expect(everything()).toEqual(before);
    // The release's objects were finished by their controllers, which were still installed and had their route to AWS.
    const finalized = lab.record.of("finalizer");
    expect(finalized.map(({ kind }) => kind).sort()).toEqual(["EC2NodeClass", "Ingress", "NodeClaim", "NodeClaim"]);
    const first = (actions: RegExp) => lab.record.of("aws").find(({ action }) => actions.test(action)).index;
    expect(first(/DeleteRoute|DisassociateRouteTable|DeleteNatGateway/)).toBeGreaterThan(finalized.at(-1).index);
    const gone = lab.record.of("cluster").findLast(({ what }) => what === "DELETED");
    expect(first(/TerminateInstances|DeleteLoadBalancer/)).toBeGreaterThan(gone.index);
    expect(first(/DetachInternetGateway/)).toBeGreaterThan(first(/DeleteLoadBalancer/));
  });
});

describe.concurrent.each(modules(21))("examples/teardown, $kind module $major", (module) => {
  withRealApi("is destroyed by a second command, after an interrupt in the middle of the cleanup", async (context) => {
    const { expect } = context;
    const stack = await teardownStack(module, teardownExample(module), context, "tofu");
    const { lab, tf, makeBusy, before, everything } = stack;
    expect(ourWarnings(await tf.apply())).toEqual([]);
    expect(stack.controllers().loadBalancer.webhook.admitted).toEqual(WAIT_THEN_APP);
    await makeBusy();
    // Load balancers cannot go yet, so the cleanup is still at work when it has terminated the instances.
    const outage = lab.aws.fail("elasticloadbalancing:DeleteLoadBalancer", "throttle", { times: Infinity });
    const terminated = lab.aws.after("ec2:TerminateInstances", () => destroy.interrupt());

    const destroy = await tf.start("destroy");

    expect((await destroy.result).code).toBe(1);
    expect(terminated.hits).toBe(1);
    expect(Object.keys(tf.state())).toContain("eks_cluster_cleanup.this");
    expect(Object.keys(tf.state()).filter((address) => /^module.eks.aws_security_group\./.test(address))).toHaveLength(
      2,
    );

    outage.remove();
    await tf.destroy();
    expect(tf.state()).toEqual({});
    expect(everything()).toEqual(before);
  });

  withRealApi("is reached from 0.2.0's wiring with nothing replaced, which frees the NAT gateway", async (context) => {
    const { expect } = context;
    const files = teardownExample(module);
    const oldWiring = files["main.tf"]
      .replace(/\[\s+module.vpc.public_subnets[^\]]*\]/, "[module.vpc]")
      .replace(/^ +module.vpc, module.eks.*\n/m, "");
    files["controllers.tf"] = files["controllers.tf"].replaceAll("[module.vpc, ", "[");
    const { tf } = await teardownStack(module, { ...files, "main.tf": oldWiring }, context, "tofu");
    const replacement = { args: [`-replace=${NAT_GATEWAY}`] };
    await tf.apply();
    keepState(module, tf, "wiring-of-0.2.0");
    expect(reportOn(tf).findings).toMatchObject([{ id: "cannot-be-replaced" }]);

    tf.write(files["main.tf"]);
    expect((await tf.apply()).text).toContain("0 added, 0 changed, 0 destroyed");
    await expectNoFinding(tf);
    const { id } = tf.state()[NAT_GATEWAY];
    expect((await tf.apply(replacement)).text).toContain("1 added, 1 changed, 1 destroyed");
    expect(tf.state()[NAT_GATEWAY].id).not.toBe(id);

    tf.write(oldWiring);
    expect((await tf.apply({ ...replacement, fails: true })).text).toContain("Resource.AlreadyAssociated");
  });

  withRealApi("is reached by following what check prints, in two applies that replace nothing", async (context) => {
    const { expect } = context;
    const files = withoutOurProvider(teardownExample(module));
    const { tf, makeBusy, before, everything } = await teardownStack(module, files, context);
    installAsRemote(tf, files);
    await tf.apply();
    keepState(module, tf, "without-provider");
    await makeBusy();

    await fixAndApply(tf);

    await tf.destroy();
    expect(everything()).toEqual(before);
  });

  withRealApi("meets DependencyViolation without our resources, until the cleanup command has run", async (context) => {
    const { expect } = context;
    const files = impatient(withoutOurProvider(teardownExample(module)));
    const { lab, tf, makeBusy, before, everything } = await teardownStack(module, files, context);
    await tf.apply();
    await makeBusy();
    const cluster = lab.cluster(NAME);

    expect((await tf.destroy({ fails: true })).text).toContain("DependencyViolation");
    expect(cluster.status).toBe("DELETED");

    const [, ...args] = guideBlocks("teardown", "A destroy that is stuck now", "sh").at(-1).trim().split(" ");
    const filledIn = args.map((arg) => arg.replace("demo", NAME).replace(/^vpc-.*/, cluster.vpcId));
    const swept = await command(tf, filledIn, { AWS_REGION: lab.region });
    expect(swept.code, swept.text).toBe(0);
    await tf.destroy();
    expect(everything()).toEqual(before);
  });
});
