import { type Resource, UNKNOWN } from "../../provider/index.ts";
import { type Client, planReplacingRegion } from "../client.ts";
import { withRecordChanged } from "./private-state.ts";
import { type Schema, schema } from "./schema.ts";
import { afterRefresh, afterUpdate } from "./volume-record.ts";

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
    region: await planReplacingRegion(config.region, prior?.state.region, call),
    account_id: prior ? prior.state.account_id : UNKNOWN,
  }),
  apply: async (planned, prior, call) =>
    prior
      ? { ...withRecordChanged(prior, afterUpdate), state: planned }
      : (await import("./create.ts")).create(planned, call),
  read: async (prior, call) => (await import("./refresh.ts")).refresh(withRecordChanged(prior, afterRefresh), call),
  planDelete: async (prior, call, isReplacement) =>
    (await import("./plan-delete.ts")).planDelete(prior, call, isReplacement),
  delete: async (prior, call) => (await import("./delete.ts")).destroy(prior, call),
};
