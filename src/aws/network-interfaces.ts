import { DescribeNetworkInterfacesCommand } from "@aws-sdk/client-ec2";
import type { HttpResponse } from "@smithy/types";
import type { Aws } from "./calls.ts";
import { ec2, type Filters, HIDDEN_TOO, matching } from "./ec2.ts";
import { type Tags, tagsOf } from "./replies.ts";

export interface Ec2Interface {
  readonly id: string;
  readonly tags: Tags;
  readonly vpcId?: string;
  readonly ownerId?: string;
  readonly status: string;
  readonly type: string;
  readonly description: string;
  /** Made or run by an AWS service, which is then the one to delete it. */
  readonly requesterManaged: boolean;
  readonly requesterId?: string;
  readonly subnetId?: string;
  readonly groupIds: readonly string[];
  readonly attachment?: { readonly status: string; readonly instanceId?: string; readonly goesWithInstance?: boolean };
  /** When it was seen so, by AWS's clock. */
  readonly seenAt?: number;
}

/** Its reply also tells the time by AWS's clock, since this machine's may be minutes out. */
class DescribeWithDateCommand extends DescribeNetworkInterfacesCommand {
  constructor(input: DescribeNetworkInterfacesCommand["input"]) {
    super(input);
    this.middlewareStack.add(
      (next) => async (args) => {
        const result = await next(args);
        Object.assign(result.output, { date: (result.response as HttpResponse).headers.date });
        return result;
      },
      { step: "build" },
    );
  }
}

export const DESCRIBE_INTERFACES = ec2("DescribeNetworkInterfaces", DescribeWithDateCommand);

export function listInterfaces(aws: Aws, ...queries: Filters[]): Promise<Ec2Interface[]> {
  return matching(queries, async (input) => {
    const page = await aws.send(DESCRIBE_INTERFACES, { ...input, ...HIDDEN_TOO });
    const seenAt = Date.parse((page as { date?: string }).date ?? "") || undefined;
    const interfaces = page.NetworkInterfaces?.map(({ Attachment: attachment, ...found }) => ({
      id: found.NetworkInterfaceId ?? "",
      status: found.Status ?? "",
      type: found.InterfaceType ?? "interface",
      description: found.Description ?? "",
      vpcId: found.VpcId,
      subnetId: found.SubnetId,
      ownerId: found.OwnerId,
      requesterId: found.RequesterId,
      requesterManaged: found.RequesterManaged === true || found.Operator?.Managed === true,
      groupIds: (found.Groups ?? []).map((group) => group.GroupId ?? ""),
      tags: tagsOf(found.TagSet),
      attachment: attachment && {
        status: attachment.Status ?? "",
        instanceId: attachment.InstanceId,
        goesWithInstance: attachment.DeleteOnTermination,
      },
      seenAt,
    }));
    return [interfaces, page.NextToken];
  });
}
