import { fileURLToPath } from "node:url";
import { loadAll } from "js-yaml";
import { expect, vi } from "vitest";
import { expectNoFinding, keepState } from "../support/check/examples.ts";
import { reportOn } from "../support/check/stacks.ts";
import { changes } from "../support/cleanup/leftovers.ts";
import { CHECKOUTS, checkoutFiles, moduleFiles, withLocalSource } from "../support/eks-module.ts";
import { filesUnder } from "../support/files.ts";
import { type Controllers, startLab, withRealApi, workspace } from "../support/index.ts";
import { expectQuiet } from "../support/quiet.ts";
import { controllerChart } from "../support/teardown-stack.ts";

const read = (path, wanted = (file) => !file.startsWith(".")) =>
  filesUnder(fileURLToPath(new URL(path, import.meta.url)), wanted);

/** The lab runs a controller while the service account that this chart names after its release exists. */
const localChart = (release, name, chart = name) =>
  `resource "helm_release" "${release}" {\nname = "${name}"\nversion = null\nrepository = null\nchart = "./${chart}-chart"\n}\n`;

/** examples/gitops, with stand-ins for the modules and charts that it would download. */
function argoStack(gitOpsController = "argocd-application-controller") {
  const files = {
    ...read("../../examples/gitops"),
    ...read("../fixtures/teardown", (file) => file.startsWith("vpc/")),
    ...Object.assign({}, ...["karpenter", "aws-load-balancer-controller", "argo-cd"].map(controllerChart)),
    ...read("../fixtures/gitops"),
    "charts_override.tf":
      localChart("karpenter", "karpenter") +
      localChart("load_balancer_controller", "aws-load-balancer-controller") +
      localChart("argo_cd", gitOpsController, "argo-cd"),
  };
  for (const path of ["main.tf", "controllers.tf"])
    files[path] = withLocalSource(files[path]).replace(/"terraform-aws-modules\/(.*)\/aws"\n +version.*/g, '"./$1"');
  return files;
}

function fluxStack() {
  const root = 'resource "helm_release" "root" { chart = "./flux-root" }';
  return { ...argoStack("kustomize-controller"), "root_override.tf": root };
}

function withRealModules() {
  return {
    ...argoStack(),
    ...moduleFiles({ kind: "real", major: 21 }),
    ...checkoutFiles("vpc", "6.6.0"),
    ...checkoutFiles("eks-pod-identity", "2.8.1"),
    "pause_override.tf": 'module "eks" { dataplane_wait_duration = "0s" }',
  };
}

function edited(files, path, from, to) {
  expect(files[path]).toMatch(from);
  return { ...files, [path]: files[path].replace(from, to) };
}

/** Applies the stack, lets GitOps make everything in apps/, and destroys it with one command. */
async function applyAndDestroy(files, cli = "terraform", kind = "stand-in") {
  const lab = await startLab();
  lab.aws.pageSize = 10;
  const before = lab.inventory();
  const apps = Object.entries<string>(files).flatMap(([path, text]) => (path.startsWith("apps/") ? loadAll(text) : []));
  let controllers!: Controllers;
  lab.onCluster(async (cluster) => {
    Object.assign(cluster.accessEntries.delays, { entryMs: 0, policyMs: 0 });
    controllers = await lab.startControllers(cluster, { installedByHelm: true });
    controllers.repository.commit("apps", ...apps);
  });
  const tf = await workspace(lab, files, { cli });
  const vars = { deployer_role_arn: lab.deployer.arn, git_url: "https://git.invalid/shop.git" };
  const created = await tf.apply({ vars });
  if (cli === "terraform") await expectQuiet("gitops", tf, created, vars);
  // The stand-in's cluster is not hashicorp/aws's, so `check` cannot see it.
  if (kind === "real") {
    await expectNoFinding(tf);
    expect(reportOn(tf).notes).toEqual([]);
    keepState({ kind, major: 21 }, tf, "gitops");
  }
  await vi.waitFor(
    async () => {
      const { items: claims } = await lab.cluster("demo").admin("GET", "/api/v1/persistentvolumeclaims");
      expect(claims.map(({ status }) => status.phase)).toEqual(["Bound", "Bound"]);
      expect(lab.elb.loadBalancers.size).toBe(2);
      expect([...lab.ec2.instances.values()].filter(({ tags }) => tags["karpenter.sh/nodepool"])).toHaveLength(2);
    },
    { timeout: 300_000, interval: 200 },
  );
  const volumeOf = (claim) =>
    [...lab.ec2.volumes.values()].find(({ tags }) => tags["kubernetes.io/created-for/pvc/name"] === claim).id;
  const [scratch, retained] = [volumeOf("cache"), volumeOf("orders")];

  const { text } = await tf.destroy({ vars });

  expect(tf.state()).toEqual({});
  return {
    text,
    scratch,
    retained,
    left: lab.inventory().filter((id) => !before.includes(id)),
    finalized: new Set(lab.record.of("finalizer").map(({ kind }) => kind)),
    swept: changes(lab).filter((action) => /TerminateInstances|DeleteLoadBalancer|DeleteVolume/.test(action)),
  };
}

const CASCADING = [
  ["Application", argoStack, "terraform"],
  ["Kustomization", fluxStack, "tofu"],
  ...(CHECKOUTS ? ["tofu", "terraform"] : []).map((cli) => [
    `Application, on the real modules and ${cli},`,
    withRealModules,
    cli,
    "real",
  ]),
];

withRealApi.each(CASCADING)(
  "a root %s cascades, and only the retained volume stays",
  async (_root, stack, cli, kind) => {
    const { text, retained, left, finalized, swept } = await applyAndDestroy(stack(), cli, kind);

    expect(left).toEqual([retained]);
    expect(text).toContain(`${retained}, of the claim shop/orders`);
    expect(text).not.toMatch(/Stopped waiting|Could not wait/);
    // The controllers did it all, so they were still installed.
    expect(swept).toEqual([]);
    for (const kind of ["Ingress", "Service", "NodeClaim", "EC2NodeClass", "PersistentVolume"])
      expect(finalized).toContain(kind);
  },
);

withRealApi("a root Kustomization that does not prune leaves the rest to the sweep, and both volumes", async () => {
  const files = edited(fluxStack(), "flux-root/templates/kustomization.yaml", "prune: true", "prune: false");

  const { scratch, retained, left, finalized } = await applyAndDestroy(files);

  expect(left).toEqual([scratch, retained].sort());
  expect(finalized).toEqual(new Set(["Kustomization"]));
});

withRealApi("a root Application with no finalizer leaves the rest to the sweep and delete_volumes", async () => {
  const files = edited(argoStack(), "root/templates/application.yaml", /finalizers:.*/, "");
  files["volumes_override.tf"] = 'resource "eks_cluster_cleanup" "this" { delete_volumes = true }';

  const { text, scratch, retained, left, finalized } = await applyAndDestroy(files);

  expect(left).toEqual([retained]);
  expect(text).toMatch(new RegExp(`Deleted what the cluster left.*volume ${scratch}`));
  expect(text).toMatch(new RegExp(`${retained} may hold data.*?Retain`));
  expect(finalized).toEqual(new Set());
});
