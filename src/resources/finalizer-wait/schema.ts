import { block, computed, defaulted, optional, required, string } from "../../provider/index.ts";
import { clusterName, duration, region, timeout } from "../arguments.ts";

export const DEFAULT_TIMEOUT = "20m";

export const schema = {
  cluster_name: required(clusterName, "The cluster's name."),
  region,
  drain_grace: defaulted(duration, "5m", "How long to go on waiting while nothing finishes."),
  timeouts: block(
    { delete: optional(timeout, `The longest wait, even while things finish. Defaults to \`"${DEFAULT_TIMEOUT}"\`.`) },
    "How long to wait.",
  ),
  id: computed(string, "The cluster's name."),
};

export type Schema = typeof schema;
