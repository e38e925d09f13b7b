import type { Resource } from "../../provider/index.ts";
import { type Client, planRegion } from "../client.ts";
import { type Schema, schema } from "./schema.ts";

export const finalizerWait: Resource<Schema, Client> = {
  name: "eks_finalizer_wait",
  description:
    "On destroy, waits until the cluster's controllers have finished deleting the load balancers, nodes and volumes that are already on their way out. Put it between the controllers and the workloads. It deletes nothing, and never fails a destroy.",
  version: 1,
  schema,
  plan: async (config, prior, call) => ({
    ...config,
    id: config.cluster_name,
    region: await planRegion(config.region, prior?.state.region, call),
  }),
  apply: (planned) => ({ state: planned }),
  read: (prior) => prior,
  delete: async ({ state }, call) => (await import("./delete.ts")).destroy(state, call),
};
