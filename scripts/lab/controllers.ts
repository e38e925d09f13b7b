import type { Cluster } from "../../test/lab/cluster/cluster.ts";
import type { DoorRequest } from "../../test/lab/cluster/requests.ts";
import type { Lab } from "../../test/lab/index.ts";

const WEBHOOKS = /^\/apis\/admissionregistration\.k8s\.io\/v1\/\w+webhookconfigurations/;
/** Longer than Terraform takes to go on to the controller's release, so that a missing wait shows. */
const CLEANUP_MS = 5000;

/** Has the lab's controllers act in place of the pods of the user's charts, which never run. */
export async function runControllers(lab: Lab, cluster: Cluster): Promise<void> {
  await lab.startControllers(cluster, { installedByHelm: true, cleanupMs: CLEANUP_MS });

  // A chart's webhooks would refuse every Service and Ingress, since no pod answers them.
  const isWebhookWrite = ({ method, path, caller }: DoorRequest) =>
    caller !== undefined && WEBHOOKS.test(path) && ["POST", "PUT", "PATCH"].includes(method);
  cluster.door.after(isWebhookWrite, ({ path }) => removeWebhooks(cluster, WEBHOOKS.exec(path)?.[0] ?? ""), {
    times: Infinity,
  });
}

async function removeWebhooks(cluster: Cluster, collection: string): Promise<void> {
  for (const { webhooks = [], ...configuration } of (await cluster.admin("GET", collection)).items) {
    if (!webhooks.some(({ clientConfig }: { clientConfig: { service?: object } }) => clientConfig.service)) continue;
    // A conflict means that another write came first, and that one is followed by this function too.
    await cluster.request("PUT", `${collection}/${configuration.metadata.name}`, { body: configuration });
  }
}
