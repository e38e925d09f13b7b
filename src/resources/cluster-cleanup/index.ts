import { type Resource, UNKNOWN } from "../../provider/index.ts";
import { type Client, planRegion } from "../client.ts";
import { type Schema, schema } from "./schema.ts";

export const clusterCleanup: Resource<Schema, Client> = {
  name: "eks_cluster_cleanup",
  description:
    "On destroy, once the cluster is gone, deletes the instances, load balancers, security groups and network interfaces that its controllers left in the VPC. While a cluster of that name exists, it deletes nothing.",
  version: 1,
  schema,
  replaceOn: ["cluster_name", "vpc_id", "region"],
  plan: async (config, prior, call) => ({
    ...config,
    id: config.cluster_name,
    region: await planRegion(config.region, prior?.state.region, call),
    account_id: prior ? prior.state.account_id : UNKNOWN,
  }),
  apply: async (planned, prior, call) => ({
    state: prior ? planned : await (await import("./create.ts")).create(planned, call),
  }),
  read: (prior) => prior,
  planDelete: async ({ state }, call) => (await import("./plan-delete.ts")).warnOfInventory(state, call),
  delete: async ({ state }, call) => (await import("./delete.ts")).destroy(state, call),
};
