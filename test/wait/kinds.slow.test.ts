import { load } from "js-yaml";
import { afterAll, beforeAll, describe, expect } from "vitest";
import * as kinds from "../lab/controllers/kinds.ts";
import { defaultBackend } from "../lab/kubernetes/pool.ts";
import { finalizerWait } from "../support/cleanup/leftovers.ts";
import { guideBlocks } from "../support/guides.ts";
import { type Cluster, type Controllers, Lab, type Workspace, withRealApi, workspace } from "../support/index.ts";
import { DAY } from "../support/stacks.ts";
import { ARGO_FINALIZER, application } from "../support/wait/manifests.ts";

const AUTO_MODE = [
  { apiVersion: "eks.amazonaws.com/v1", kind: "NodeClass", plural: "nodeclasses", namespaced: false },
  { apiVersion: "eks.amazonaws.com/v1", kind: "TargetGroupBinding", plural: "targetgroupbindings", namespaced: true },
];
const list = (group, ...resources) => ({ apiGroups: [group], resources, verbs: ["list"] });
const ENOUGH_FOR_0_2_0 = [
  list("", "services", "persistentvolumes", "persistentvolumeclaims"),
  list("networking.k8s.io", "ingresses"),
  list("gateway.networking.k8s.io", "gateways"),
  list("elbv2.k8s.aws", "targetgroupbindings"),
  list("eks.amazonaws.com", "targetgroupbindings", "nodeclasses"),
  list("karpenter.sh", "nodeclaims", "nodepools"),
  list("karpenter.k8s.aws", "ec2nodeclasses"),
];

const PUBLISHED_BY_0_3_0 = [
  ...ENOUGH_FOR_0_2_0,
  list("", "namespaces"),
  list("argoproj.io", "applications", "applicationsets"),
  list("kustomize.toolkit.fluxcd.io", "kustomizations"),
  list("helm.toolkit.fluxcd.io", "helmreleases"),
];
const { rules: GUIDE_ROLE } = load(guideBlocks("teardown", "Permissions", "yaml")[0]);

describe.runIf((await defaultBackend()) === "real")("eks_finalizer_wait judges each kind apart", () => {
  let lab: Lab;
  let cluster: Cluster;
  let controllers: Controllers;
  let tf: Workspace;
  let user = 0;

  beforeAll(async () => {
    lab = await Lab.start();
    cluster = await lab.createCluster("demo", { ageMs: DAY });
    controllers = await lab.startControllers(cluster, { cleanupMs: 0 });
    const hcl = ["least", "old", "published", "broken"].map((name) => finalizerWait("", { name })).join("");
    tf = await workspace(lab, hcl);
    await controllers.loadBalancer.webhook.register();
    // This role may not look at the webhook, which is not serving yet.
    tf.actAs(await callerWith(PUBLISHED_BY_0_3_0));
    expect((await tf.apply()).text).not.toContain("Warning");
    const { webhook } = controllers.loadBalancer;
    tf.write(hcl + finalizerWait("", { name: "admitted" }));
    tf.actAs(await callerWith(GUIDE_ROLE));
    expect((await tf.apply()).text).not.toContain("Warning");
    expect(webhook.admitted).toEqual([{ name: "terraform-provider-eks-dry-run", dryRun: true }]);
  });
  afterAll(() => lab.close());

  async function callerWith(rules) {
    const username = `viewer-${++user}`;
    const role = lab.iam.role(username).allow("eks:DescribeCluster");
    await cluster.awsAuth.addRole({ rolearn: role.arn, username, groups: [] });
    await cluster.grant({ user: username }, ...rules);
    return role;
  }

  /** Destroys one wait while an Ingress is held, and returns once the wait has seen the Ingress twice. */
  async function startDestroy(name, caller = lab.deployer) {
    const { loadBalancer } = controllers;
    loadBalancer.start();
    const ingress = await loadBalancer.addIngress(name);
    loadBalancer.stop();
    await ingress.delete();
    const { accessKeyId, secretAccessKey, sessionToken } = caller.keys();
    const since = lab.record.mark();
    const destroy = await tf.start("destroy", {
      args: [`-target=eks_finalizer_wait.${name}`],
      env: { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey, AWS_SESSION_TOKEN: sessionToken },
    });
    const listings = () =>
      lab.record
        .of("kubernetes", since)
        .filter(({ status }) => status === 200)
        .map(({ path }) => path);
    await controllers.objects.until("a second listing", () => {
      return !destroy.running || listings().filter((path) => path.endsWith("/ingresses")).length > 1;
    });
    async function finish() {
      expect(destroy.output).not.toContain("Destruction complete");
      loadBalancer.start();
      const { code, text } = await destroy.result;
      expect(code).toBe(0);
      expect((await cluster.request("GET", ingress.path)).status).toBe(404);
      return text;
    }
    return { finish, listings };
  }

  withRealApi.each([
    ["0.2.0", "old", ENOUGH_FOR_0_2_0, /Application .* Kustomization \S+ Namespace Node /],
    ["0.3.0", "published", PUBLISHED_BY_0_3_0, /in all namespaces. GitRepository \S+ Node /],
  ])("a role that was enough for %s finishes, and what it lacks is named", async (_, name, rules, lacking) => {
    await controllers.loadBalancer.addService(`staying-${name}`);
    const { finish } = await startDestroy(name, await callerWith(rules));

    const text = await finish();

    expect(text).not.toContain("Stopped waiting");
    expect(text).toMatch(lacking);
  });

  withRealApi("the guide's role is enough, and it lets nobody read a Secret", async () => {
    const { objects, ebs, karpenter } = controllers;
    await kinds.defineCustomKinds(objects, AUTO_MODE);
    const set = await objects.create(kinds.APPLICATION_SETS, { metadata: { name: "apps" }, spec: { generators: [] } });
    const metadata = { finalizers: [ARGO_FINALIZER], ownerReferences: [set.asOwner] };
    await objects.create(kinds.APPLICATIONS, application("blog", metadata));
    await Promise.all([ebs.addClaim("data"), karpenter.addNodePool("default", { replicas: 1 })]);
    const caller = await callerWith(GUIDE_ROLE);
    const { finish, listings } = await startDestroy("least", caller);

    expect(await finish()).not.toContain("Could not wait");

    expect(listings().filter((path) => path.includes("secrets"))).toEqual([]);
    expect(await cluster.can(caller, { verb: "list", resource: "secrets" })).toBe(false);
  });

  // Last, since the garbage collector cannot list the kind either.
  withRealApi("a kind whose conversion webhook is dead is named, and the rest are awaited", async () => {
    const { objects } = controllers;
    await objects.create(kinds.NODE_CLASSES, { metadata: { name: "stored-as-v1" }, spec: { role: "nodes" } });
    const definition = await objects.get(kinds.DEFINITIONS, { name: "ec2nodeclasses.karpenter.k8s.aws" });
    const { spec } = definition;
    const clientConfig = { service: { namespace: "kube-system", name: "karpenter" } };
    spec.versions.push({ ...spec.versions[0], name: "v2", storage: false });
    spec.conversion = { strategy: "Webhook", webhook: { clientConfig, conversionReviewVersions: ["v1"] } };
    controllers.karpenter.stop();
    expect(await objects.update(kinds.DEFINITIONS, definition)).toBe(true);
    await objects.until("the new version", () => objects.discover("karpenter.k8s.aws/v2", "EC2NodeClass"));
    const { finish } = await startDestroy("broken");

    const text = await finish();

    expect(text).toMatch(/conversion webhook that is not running\. EC2NodeClass \(karpenter.k8s.aws\): GET/);
    expect(text).not.toContain("for the controllers");
  });
});
