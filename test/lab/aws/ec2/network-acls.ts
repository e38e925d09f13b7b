import { AwsError } from "../errors.ts";
import type { Action, Call } from "../service.ts";
import { find, type Kinds, list } from "./routing.ts";
import { tagSet } from "./tags.ts";

/** Only the default ACL, which every VPC has. */
export const networkAclActions: Record<string, Action> = {
  DescribeNetworkAcls: (call) => ({
    networkAclSet: list(call, "acl", { "vpc-id": ({ vpcId }) => vpcId, default: () => "true" }).map(describe),
  }),

  CreateNetworkAclEntry(call) {
    const { params } = call;
    if (indexOfEntry(call) >= 0) {
      const message = `The network acl entry identified by ${params.RuleNumber} already exists.`;
      throw new AwsError(400, "NetworkAclEntryAlreadyExists", message);
    }
    const entry = {
      ruleNumber: Number(params.RuleNumber),
      egress: params.Egress === "true",
      protocol: params.Protocol,
      ruleAction: params.RuleAction,
      cidrBlock: params.CidrBlock,
      ipv6CidrBlock: params.Ipv6CidrBlock,
      portRange: params.Protocol === "-1" ? undefined : { from: params["PortRange.From"], to: params["PortRange.To"] },
    };
    find(call, "acl").entries.push(entry);
    return { return: true };
  },

  DeleteNetworkAclEntry(call) {
    const index = indexOfEntry(call);
    if (index < 0) throw new AwsError(400, "InvalidNetworkAclEntry.NotFound", "The network acl entry does not exist.");
    find(call, "acl").entries.splice(index, 1);
    return { return: true };
  },
};

function indexOfEntry(call: Call): number {
  const { RuleNumber, Egress } = call.params;
  return find(call, "acl").entries.findIndex(
    ({ ruleNumber, egress }) => String(ruleNumber) === RuleNumber && String(egress) === Egress,
  );
}

function describe({ id, account, vpcId, entries, tags }: Kinds["acl"]) {
  return { networkAclId: id, vpcId, ownerId: account, default: true, entrySet: entries, tagSet: tagSet(tags) };
}
