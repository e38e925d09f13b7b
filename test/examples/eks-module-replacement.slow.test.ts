import { describe } from "vitest";
import { example } from "../support/accounts.ts";
import { guideBlocks } from "../support/guides.ts";
import { withRealApi } from "../support/index.ts";
import { destroyedFirst, graphOf } from "../support/module-graph.ts";
import {
  DESTRUCTION,
  following,
  guide,
  moduleCall,
  moduleStack,
  modules,
  NEW_STACK,
  steps,
  warnings,
} from "../support/module-stacks.ts";
import { mapped } from "../support/stacks.ts";

const [PROVIDERS] = guideBlocks("kubernetes-and-helm", "Configuring the providers").map((block) =>
  block.slice(block.indexOf('provider "kubernetes"')),
);
const CHART = Object.entries(example("kubernetes-and-helm")).filter(([path]) => path.startsWith("chart/"));
const [COMMAND] = guide("Replacing the cluster", "sh");
const WORKLOADS = guide("Kubernetes objects and helm releases");
const SETTINGS = /lifecycle.*/s.exec(WORKLOADS.at(-1))[0];
/** An instance refresh goes on after the Auto Scaling group's update has returned. */
const WHILE_NODES_MOVE = "Other network interfaces hold the security groups";

function stack(module) {
  return {
    "main.tf": `${moduleCall(module)}${PROVIDERS}
      resource "kubernetes_config_map_v1" "settings" {\nmetadata { name = "settings" }\n${SETTINGS}
      resource "kubernetes_config_map_v1" "late" {\nmetadata { name = "late" }\ndepends_on = [module.eks]\n}`,
    ...following(...NEW_STACK, ...WORKLOADS),
    ...Object.fromEntries(CHART),
  };
}

async function objectsIn(cluster) {
  const { items } = await cluster.admin("GET", "/api/v1/namespaces/default/configmaps");
  return items.map(({ metadata }) => metadata.name);
}

const cases = [
  ...modules(21).map((module) => ({ ...module, cli: "tofu" })),
  ...modules(19, 20, 21)
    .filter(({ kind, major }) => kind === "real" || major === 19)
    .map((module) => ({ ...module, cli: "terraform" })),
];

describe.concurrent.each(cases)("$kind module $major on $cli", ({ cli, ...module }) => {
  withRealApi("replaces its cluster in one apply, but only under a new name", async (context) => {
    const { expect } = context;
    const files = stack(module);
    const { lab, tf } = await moduleStack(module, files, context, cli);
    expect(warnings(await tf.apply())).toEqual([]);
    const old = lab.cluster("demo");
    expect(graphOf(tf)["helm_release.app"].after).toEqual(
      expect.arrayContaining(["managed nodes", "self-managed nodes"]),
    );
    expect(destroyedFirst(tf, "helm_release.app")).toEqual([]);
    expect(destroyedFirst(tf, "kubernetes_config_map_v1.late")).not.toEqual([]);

    tf.write({ "main.tf": files["main.tf"].replace('"demo"', '"demo-2"') });
    let since = lab.record.mark();
    const replacement = await tf.apply({ args: COMMAND.trim().split(" ").slice(2) });

    const sure = warnings(replacement).filter((summary) => summary !== WHILE_NODES_MOVE);
    expect(sure.sort()).toEqual(["Node mappings were kept", "Using the previous cluster"]);
    const cluster = lab.cluster("demo-2");
    expect(await objectsIn(cluster)).toEqual(["app", "settings"]);
    expect(mapped(cluster)).toEqual(expect.arrayContaining(["admins", "demo-workers"]));
    expect(cluster.nodes.living).toHaveLength(2);
    expect(old.status).toBe("DELETED");
    expect(steps(lab, since)).toEqual(["cluster ACTIVE", "aws-auth", "nodes", "cluster DELETING"]);
    expect((await tf.apply()).text).toContain("1 added, 0 changed, 0 destroyed");
    expect(await objectsIn(cluster)).toEqual(["app", "late", "settings"]);

    if (cli === "terraform") {
      const address = Object.keys(tf.state()).find((each) => /_cluster\.this/.test(each));
      const refusal = await tf.apply({ args: [`-replace=${address}`], fails: true });
      expect(refusal.text).toContain("Cluster already exists with name: demo-2");
    }

    since = lab.record.mark();
    expect(warnings(await tf.destroy())).toEqual([]);
    expect(steps(lab, since)).toEqual(DESTRUCTION);
  });
});
