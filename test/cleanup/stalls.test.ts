import { expect, test } from "vitest";
import { alb, owned, present, Scene, several, VPC } from "../support/cleanup/scene.ts";

// What will never go, or is slow to find, neither fails nor stalls a destroy.

const MINUTE = 60_000;
const branchIn = ({ id }) => ({
  status: "in-use",
  type: "branch",
  description: "aws-k8s-branch-eni",
  groupIds: [id],
  tags: { ...owned("demo"), "eks:eni:owner": "eks-vpc-resource-controller" },
});

test.each(["destroy", "destroyEniCleanup"])(
  "%s spares a branch interface that stays in use, after the grace",
  async (way) => {
    const scene = new Scene();
    const group = scene.add("security group");
    const branch = scene.add("network interface", branchIn(group));

    const { error, text, ms } = await scene[way]([group.id]);

    expect([error, text]).toEqual(["", expect.stringMatching(new RegExp(`${branch.id} .*still after 5m`))]);
    expect(ms).toBeLessThan(6 * MINUTE);
  },
);

test("what AWS refused once is tried again after an outage that lasts the whole grace", async () => {
  const scene = new Scene();
  const { time, after } = scene.scheduler;
  const group = scene.leftover("target group", { busyUntil: time + 20_000 });
  after(15_000, () => (scene.weather.outages["eks:DescribeCluster"] = time + 6 * MINUTE));
  scene.weather = { ...scene.weather, outages: {} };

  const { error } = await scene.destroy();

  expect([error, present([group])]).toEqual(["", []]);
});

test("eks_eni_cleanup keeps under EC2's limit, and gives the true reason for a CloudFormation stack's interface", async () => {
  const scene = new Scene();
  const groupIds = [scene.add("security group").id];
  const leak = (tags = {}) =>
    scene.add("network interface", {
      ...branchIn({ id: groupIds[0] }),
      status: "available",
      tags: { ...branchIn({}).tags, ...tags },
    });
  const stacks = leak({ "aws:cloudformation:stack-name": "edge" });
  const leaked = several(150, () => leak());

  const { text } = await scene.destroyEniCleanup(groupIds);

  expect([present(leaked), scene.counts["calls over a rate limit"]]).toEqual([[], undefined]);
  expect(text).toContain(`${stacks.id} is part of the CloudFormation stack "edge"`);
});

test.each([
  ["deleted", false],
  ["reported after the grace, if that is denied", true],
])("an interface that ELB has detached, whose load balancer has gone, is %s", async (_, isUndeletable) => {
  const scene = new Scene();
  const group = scene.leftover("security group");
  const fields = { description: "ELB app/gone/1", requesterManaged: true, groupIds: [group.id], isUndeletable };
  const eni = scene.add("network interface", fields);

  const { error, text } = await scene.destroy();

  expect([error, present([eni, group])]).toEqual(["", isUndeletable ? [eni, group] : []]);
  expect(text).toMatch(new RegExp(isUndeletable ? `${eni.id} .*AWS refuses.*still after 5m` : eni.id));
});

test("a living load balancer's spare interface stays", async () => {
  const scene = new Scene();
  const group = scene.leftover("security group");
  const balancer = scene.add("load balancer", alb("theirs"));
  const spare = Object.assign(scene.populator.addInterfaceOf({ ...balancer, groupIds: [group.id] }), {
    status: "available",
  });

  expect([(await scene.destroy()).error, spare.goneAt]).toEqual(["", undefined]);
});

test("when blue and green are both gone, the printed commands delete blue's load balancer and green's target group", async () => {
  const scene = new Scene();
  const balancer = scene.leftover("load balancer", alb("web"), "blue");
  const group = scene.leftover("target group", { loadBalancerIds: [balancer.id] }, "green");

  for (const left of [[group], []]) {
    const { commands } = await scene.command();
    expect(commands).toHaveLength(1);
    await scene.command(commands[0]);
    expect(present([balancer, group])).toEqual(left);
  }
});

test("no command is printed for a cluster whose only leftover is protected", async () => {
  const scene = new Scene();
  scene.leftover("load balancer", { ...alb("web"), protectedBy: "deletion" });

  const { commands, text } = await scene.command(`--vpc-id ${VPC}`);

  expect([commands, text]).toEqual([[], expect.stringContaining("stays: has deletion protection")]);
});

test("the printed command deletes a target group that has outlived its VPC", async () => {
  const scene = new Scene();
  scene.account.hasVpc = false;
  const group = scene.leftover("target group");

  const { code } = await scene.command((await scene.command()).commands[0]);

  expect([code, present([group])]).toEqual([0, []]);
});

test.each([
  ["instance profile", 600, (index) => ({ id: `demo-app-${index}`, name: `demo-app-${index}`, path: "/" })],
  ["load balancer", 20_000, () => ({ vpcId: "vpc-0000000b" })],
])("other %ss, %i of them, hold up neither the plan nor a deletion", async (kind, count, fieldsOf) => {
  const scene = new Scene();
  several(count, (index) => scene.add(kind, fieldsOf(index)));
  const things = ["load balancer", "instance profile"].map((each) => scene.leftover(each));

  const plan = await scene.planDestroy();
  const { error, text, started } = await scene.destroy();

  expect(plan.ms).toBeLessThanOrEqual(15_000);
  expect(error).toBe("");
  for (const { id, goneAt } of things) {
    expect(plan.text).toContain(id);
    expect(goneAt - started).toBeLessThanOrEqual(10_000);
  }
  for (const each of [plan.text, text]) expect(each).toMatch(/not complete.*time ran out/s);
});

test("a group that AWS will not delete is not blamed on a peered VPC", async () => {
  const scene = new Scene();
  const group = scene.leftover("security group", { busyUntil: Infinity });

  expect((await scene.destroy()).text).toMatch(new RegExp(`${group.id} .*associated with another VPC, still after 5m`));
});

test.each([15, 100])("a load balancer with %i target groups is deleted", async (count) => {
  const scene = new Scene();
  const balancers = several(5, (index) => scene.leftover("load balancer", alb(`web-${index}`)));
  const groups = balancers.flatMap(({ id }) =>
    several(count, () => scene.leftover("target group", { loadBalancerIds: [id] })),
  );

  expect([(await scene.destroy()).error, present([...balancers, ...groups])]).toEqual(["", []]);
});

test("a sweep that only waits takes at most half of ELB's refill rate", async () => {
  const scene = new Scene();
  const fields = { healthCheck: { intervalSeconds: 30, unhealthyThreshold: 3 }, targets: [{ id: "10.200.0.1" }] };
  several(40, (index) =>
    scene.leftover("target group", {
      ...fields,
      loadBalancerIds: [scene.leftover("load balancer", alb(`web-${index}`)).id],
    }),
  );
  const calls = [];
  const elbCalls = () =>
    Object.entries(scene.counts).reduce(
      (sum, [action, count]) => sum + (action.startsWith("elasticload") ? count : 0),
      0,
    );
  for (const ms of [MINUTE, 2 * MINUTE]) scene.scheduler.after(ms, () => calls.push(elbCalls()));

  await scene.destroy();

  expect((calls[1] - calls[0]) / 60).toBeGreaterThan(0);
  expect((calls[1] - calls[0]) / 60).toBeLessThanOrEqual(5);
});

test("a deletion that an outage holds up until the timeout gets the advice to raise it", async () => {
  const scene = new Scene();
  const { id } = scene.leftover("network interface");
  scene.weather = { ...scene.weather, outages: { "ec2:DeleteNetworkInterface": Number.POSITIVE_INFINITY } };

  expect((await scene.destroy()).error).toMatch(new RegExp(`${id} .*Try again, or raise timeouts.delete`, "s"));
});

const TOO_SLOW = "AWS is too slow to read and delete it within five seconds";

test.each([
  ["instance profile", 600],
  ["instance profile", 2400],
  ["launch template", 900],
  ["launch template", 5000],
])("the %s that cannot be deleted in time at %i ms a call is only a warning", async (kind, latencyMs) => {
  const scene = new Scene();
  scene.weather = { ...scene.weather, latencyMs };
  const { id } = scene.leftover(kind);

  const { error, text, ms } = await scene.destroy();

  expect([error, text]).toEqual(["", expect.stringContaining(`could not delete ${kind} ${id}: ${TOO_SLOW}`)]);
  expect(ms).toBeLessThan(5 * MINUTE);
});

test.each([900, 1100])(
  "an interface that cannot be deleted at %i ms a call says why, and what helps",
  async (latencyMs) => {
    const scene = new Scene();
    scene.weather = { ...scene.weather, latencyMs };
    const leftover = scene.leftover("network interface");

    const { error } = await scene.destroy();

    expect(error).toMatch(new RegExp(`${leftover.id} .*${TOO_SLOW}.*a machine with a faster connection`, "s"));
    expect(error).not.toContain("raise");

    scene.weather = { ...scene.weather, latencyMs: 0 };
    expect([(await scene.destroy()).error, present([leftover])]).toEqual(["", []]);
  },
);

test.each([
  [0, 300],
  [400, 30],
])("at %i ms a call, none of %i instance profiles and launch templates is given up", async (latencyMs, count) => {
  const scene = new Scene();
  scene.weather = { ...scene.weather, latencyMs };
  const things = ["instance profile", "launch template"].flatMap((kind) => several(count, () => scene.leftover(kind)));

  expect([(await scene.destroy()).error, present(things)]).toEqual(["", []]);
});
