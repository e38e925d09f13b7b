import { accountOf } from "../../aws/arn.ts";
import { hasVpc } from "../../aws/ec2.ts";
import { failedWith } from "../../aws/index.ts";
import { AwsOperation } from "../../cluster/aws-operation.ts";
import type { Config, State } from "../../provider/index.ts";
import { MINUTE } from "../../support/duration.ts";
import { lines } from "../../support/lists.ts";
import { findDeniedReads } from "../../teardown/live/read-access.ts";
import { causeOf, Requests } from "../../teardown/live/requests.ts";
import { clustersOf, type EksCall } from "../client.ts";
import type { Schema } from "./schema.ts";

const TIMEOUT_MS = 2 * MINUTE;

/** Records the account, and warns now of what would otherwise show only at the destroy. */
export async function create(planned: Config<Schema>, call: EksCall): Promise<State<Schema>> {
  const { cluster_name: clusterName, vpc_id: vpcId } = planned;
  const cluster = await clustersOf(call).cluster(clusterName, planned.region);
  const operation = new AwsOperation(cluster, { signal: call.signal, timeoutMs: TIMEOUT_MS });
  const requests = new Requests(operation);
  const callerArn = await operation.runInAws((aws) => aws.getCallerArn());
  const account = accountOf(callerArn);

  try {
    const isMissing = await hasVpc(requests.withShortTimeout, vpcId).then(
      (exists) => !exists,
      (thrown: unknown) => (failedWith(thrown, "denied") ? false : Promise.reject(thrown)),
    );
    if (isMissing) {
      call.warn({
        summary: "VPC not found",
        detail: `Account ${account} has no VPC ${vpcId} in ${cluster.region}, so a destroy would clean up nothing. Check \`vpc_id\`, \`region\` and the provider's credentials.`,
        path: ["vpc_id"],
      });
    }
    const denied = await findDeniedReads(requests.withShortTimeout, {
      clusterName,
      vpcId,
      region: cluster.region,
      account,
    });
    if (denied.length > 0) {
      call.warn({
        summary: "The cleanup lacks permissions",
        detail: `IAM denies ${callerArn} these actions, which the destroy needs. Allow them before then; this resource's documentation has the whole policy.\n\n${lines(denied)}`,
      });
    }
  } catch (thrown) {
    call.warn({
      summary: "Could not check what the cleanup needs",
      detail: `${causeOf(thrown)}\n\nThe destroy has to reach EKS, EC2 and Elastic Load Balancing. Check \`endpoints\` and any proxy.`,
    });
  }
  return { ...planned, account_id: account };
}
