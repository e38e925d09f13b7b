import { computed, defaulted, required, string } from "../../provider/index.ts";
import { clusterName, deleteTimeouts, duration, region } from "../arguments.ts";

export const DEFAULT_TIMEOUT = "20m";

export const schema = {
  cluster_name: required(clusterName, "The cluster's name."),
  region,
  drain_grace: defaulted(duration, "5m", "How long to go on waiting while nothing finishes."),
  timeouts: deleteTimeouts("The longest wait, even while things finish.", DEFAULT_TIMEOUT),
  id: computed(string, "The cluster's name."),
};

export type Schema = typeof schema;
