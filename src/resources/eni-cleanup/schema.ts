import { block, computed, optional, required, setOf, string } from "../../provider/index.ts";
import { clusterName, region, timeout } from "../arguments.ts";
import { securityGroupId } from "../ec2-ids.ts";

export const DEFAULT_TIMEOUT = "10m";

export const schema = {
  cluster_name: required(clusterName, "The cluster whose interfaces may be deleted. It need not exist any more."),
  region,
  security_group_ids: required(
    setOf(securityGroupId),
    "The groups to free. A change replaces this resource, which cleans the old groups first.",
  ),
  timeouts: block(
    {
      delete: optional(
        timeout,
        `How long to wait for interfaces that are detaching. Defaults to \`"${DEFAULT_TIMEOUT}"\`.`,
      ),
    },
    "How long to wait.",
  ),
  id: computed(string, "The cluster's name."),
  account_id: computed(
    string,
    "The account in which this was created. A destroy with another's credentials fails. Null if release 0.1.0 created it.",
  ),
};

export type Schema = typeof schema;
