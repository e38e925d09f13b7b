import { DEFAULT_VPC, type Vpc } from "../network.ts";
import type { Action } from "../service.ts";
import { type Kind, lookUp, select } from "./listing.ts";
import { add } from "./routing.ts";
import { createdBy, tagSet } from "./tags.ts";

const ALLOW_ALL = { protocol: "-1", ruleAction: "allow", cidrBlock: "0.0.0.0/0" };

export const VPCS: Kind<Vpc> = {
  prefix: "vpc",
  idParameter: "VpcId",
  all: ({ world }) => world.ec2.vpcs,
  filters: {
    "vpc-id": (vpc) => vpc.id,
    cidr: (vpc) => vpc.cidr,
    isDefault: (vpc) => String(vpc.id === DEFAULT_VPC),
    state: () => "available",
  },
};

export const vpcActions: Record<string, Action> = {
  CreateVpc(call) {
    const vpc = call.world.ec2.addVpc({ ...createdBy(call), cidr: call.params.CidrBlock });
    const entries = [false, true].map((egress) => ({ ruleNumber: 100, egress, ...ALLOW_ALL }));
    add(call, "acl", { vpcId: vpc.id, isDefault: true, tags: {}, entries });
    add(call, "rtb", { vpcId: vpc.id, isDefault: true, tags: {}, routes: [], subnets: new Map() });
    return { vpc: describe(vpc) };
  },

  DescribeVpcs(call) {
    const { items, nextToken } = select(call, VPCS);
    return { vpcSet: items.map(describe), nextToken };
  },

  DescribeVpcAttribute(call) {
    const { id, attributes } = lookUp(call, VPCS);
    return { vpcId: id, [call.params.Attribute]: { value: attributes[call.params.Attribute] } };
  },

  ModifyVpcAttribute(call) {
    const { attributes } = lookUp(call, VPCS);
    for (const name of Object.keys(attributes)) {
      const value = call.params[`${name.replace("enable", "Enable")}.Value`];
      if (value) attributes[name] = value === "true";
    }
    return { return: true };
  },

  DeleteVpc(call) {
    call.world.ec2.deleteVpc(lookUp(call, VPCS).id);
    return { return: true };
  },

  // hashicorp/aws looks for GuardDuty's whenever it deletes a VPC. Nothing in the lab can create one.
  DescribeVpcEndpoints: () => ({ vpcEndpointSet: [] }),
};

function describe({ id, account, cidr, tags }: Vpc) {
  return {
    vpcId: id,
    ownerId: account,
    state: "available",
    cidrBlock: cidr,
    cidrBlockAssociationSet: [
      {
        associationId: id.replace("vpc-", "vpc-cidr-assoc-"),
        cidrBlock: cidr,
        cidrBlockState: { state: "associated" },
      },
    ],
    instanceTenancy: "default",
    isDefault: id === DEFAULT_VPC,
    tagSet: tagSet(tags),
  };
}
