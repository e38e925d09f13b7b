import { block, bool, computed, defaulted, listOf, optional, required, string } from "../../provider/index.ts";
import { clusterName, region, timeout } from "../arguments.ts";
import { subnetId, vpcId } from "../ec2-ids.ts";

export const DEFAULT_TIMEOUT = "30m";

export const schema = {
  cluster_name: required(
    clusterName,
    "The cluster's name. Do not read it from the cluster, which has to depend on this resource. A change replaces this resource.",
  ),
  vpc_id: required(vpcId, "The cluster's VPC. A change replaces this resource."),
  subnet_ids: optional(
    listOf(subnetId),
    "Only passed on. A cluster that takes its subnets from here is destroyed before this resource, and the subnets after it.",
  ),
  delete_volumes: defaulted(
    bool,
    false,
    "Also deletes the EBS volumes whose reclaim policy is `Delete`, with their data, if the destroy's plan names them.",
  ),
  region,
  timeouts: block(
    {
      delete: optional(
        timeout,
        `How long to wait for the cluster and its leftovers to go. Defaults to \`"${DEFAULT_TIMEOUT}"\`.`,
      ),
    },
    "How long to wait.",
  ),
  id: computed(string, "The cluster's name."),
  account_id: computed(string, "The account in which this was created. A destroy with another's credentials fails."),
};

export type Schema = typeof schema;
