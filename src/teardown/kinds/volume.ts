import { DescribeVolumesCommand } from "@aws-sdk/client-ec2";
import { ec2, type Filters, HIDDEN_TOO, matching } from "../../aws/ec2.ts";
import type { Aws } from "../../aws/index.ts";
import { tagsOf } from "../../aws/replies.ts";
import { type AwsResource, type LeftoverKind, spare } from "../kind.ts";
import { AUTO_MODE_CLUSTER_TAG, EBS_CLUSTER_TAG, OWNED, queriesFor } from "../tags.ts";

export interface Volume extends AwsResource {
  readonly state: string;
  readonly sizeGiB: number;
  readonly attachments: readonly { instanceId: string; state: string; goesWithInstance: boolean }[];
}

const DESCRIBE = ec2("DescribeVolumes", DescribeVolumesCommand);

export const volume: LeftoverKind<Volume> = {
  name: "volume",
  order: 80,
  scope: "region",
  marks: [],
  reads: [[DESCRIBE, () => ({ MaxResults: 5 })]],
  changes: [],
  list: ({ aws, target }) =>
    listVolumes(aws, ...queriesFor(target.clusterName, OWNED, EBS_CLUSTER_TAG, AUTO_MODE_CLUSTER_TAG)),

  /** No tag records `reclaimPolicy`, so a volume that was meant to be kept looks like any other. */
  overrule({ state, attachments, sizeGiB }, { owner }) {
    const stays = !attachments.some(({ goesWithInstance }) => goesWithInstance) && !state.startsWith("delet");
    return stays && owner !== "other"
      ? spare(`may hold data (${sizeGiB} GiB), and no volume is ever deleted`)
      : { action: "ignore", because: "is not a volume that the cluster leaves" };
  },
  blocker: () => spare("may hold data"),
  delete: () => Promise.reject(new Error("No volume is ever deleted.")),
};

export function listVolumes(aws: Aws, ...queries: Filters[]): Promise<Volume[]> {
  return matching(queries, async (input) => {
    const page = await aws.send(DESCRIBE, { ...input, ...HIDDEN_TOO });
    const volumes = page.Volumes?.map((each) => ({
      id: each.VolumeId ?? "",
      state: each.State ?? "",
      sizeGiB: each.Size ?? 0,
      tags: tagsOf(each.Tags),
      createdAt: each.CreateTime?.getTime(),
      attachments: (each.Attachments ?? []).map(({ InstanceId = "", State = "", DeleteOnTermination = false }) => ({
        instanceId: InstanceId,
        state: State,
        goesWithInstance: DeleteOnTermination,
      })),
    }));
    return [volumes, page.NextToken];
  });
}
