import { type Resource, UNKNOWN } from "../../provider/index.ts";
import { type Client, planReplacingRegion } from "../client.ts";
import { type Schema, schema } from "./schema.ts";

export const eniCleanup: Resource<Schema, Client> = {
  name: "eks_eni_cleanup",
  description:
    "On destroy, deletes the detached network interfaces that the VPC CNI left in some security groups, so that the groups can be deleted. Put it between the groups and the nodes.",
  version: 1,
  schema,
  replaceOn: ["cluster_name", "region", "security_group_ids"],
  plan: async (config, prior, call) => ({
    ...config,
    id: config.cluster_name,
    region: await planReplacingRegion(config.region, prior?.state.region, call),
    // Never filled in later: only at creation are the credentials known to be for the groups' account.
    account_id: prior ? prior.state.account_id : UNKNOWN,
  }),
  apply: async (planned, prior, call) => ({
    state: prior ? planned : await (await import("./create.ts")).create(planned, call),
  }),
  read: (prior) => prior,
  delete: async ({ state }, call) => (await import("./delete.ts")).destroy(state, call),
};
