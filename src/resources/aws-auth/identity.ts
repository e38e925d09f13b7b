import { optional, type ResourceIdentity, required } from "../../provider/index.ts";
import { clusterName, region } from "../arguments.ts";
import type { Client } from "../client.ts";
import { importById } from "./import.ts";
import type { Schema } from "./schema.ts";

const schema = {
  cluster_name: required(clusterName, "The cluster's name."),
  region: optional(region.type, region.description),
};

export const identity: ResourceIdentity<Schema, typeof schema, Client> = {
  version: 0,
  schema,
  import: ({ cluster_name, region }, call) => importById(region ? `${cluster_name}@${region}` : cluster_name, call),
};
