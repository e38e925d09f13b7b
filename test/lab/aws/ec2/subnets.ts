import { AwsError } from "../errors.ts";
import { invalidValue } from "../network/errors.ts";
import type { Subnet } from "../network.ts";
import { partitionOf } from "../partitions.ts";
import type { Action } from "../service.ts";
import { zoneId, zonesOf } from "./catalog.ts";
import { type Kind, lookUp, select } from "./listing.ts";
import { createdBy, tagSet } from "./tags.ts";
import { VPCS } from "./vpcs.ts";

const SUBNETS: Kind<Subnet> = {
  prefix: "subnet",
  idParameter: "SubnetId",
  all: ({ world }) => world.ec2.subnets,
  filters: {
    "subnet-id": (subnet) => subnet.id,
    "vpc-id": (subnet) => subnet.vpcId,
    "cidr-block": (subnet) => subnet.cidr,
    "availability-zone": (subnet) => subnet.zone,
    "availability-zone-id": (subnet) => zoneId(subnet.zone),
    state: () => "available",
  },
};

export const subnetActions: Record<string, Action> = {
  CreateSubnet(call) {
    const { CidrBlock: cidr, AvailabilityZone: zone } = call.params;
    const { ec2 } = call.world;
    const vpcId = lookUp(call, VPCS).id;
    if (zone && !zonesOf(call.region).includes(zone))
      throw invalidValue(`Value (${zone}) for parameter availabilityZone is invalid.`);
    if ([...ec2.subnets.values()].some((other) => other.vpcId === vpcId && other.cidr === cidr))
      throw new AwsError(400, "InvalidSubnet.Conflict", `The CIDR '${cidr}' conflicts with another subnet`);
    return { subnet: describe(ec2.addSubnet({ ...createdBy(call), vpcId, cidr, zone })) };
  },

  DescribeSubnets(call) {
    const { items, nextToken } = select(call, SUBNETS);
    return { subnetSet: items.map(describe), nextToken };
  },

  ModifySubnetAttribute(call) {
    const value = call.params["MapPublicIpOnLaunch.Value"];
    if (value) lookUp(call, SUBNETS).mapPublicIpOnLaunch = value === "true";
    return { return: true };
  },

  DeleteSubnet(call) {
    call.world.ec2.deleteSubnet(lookUp(call, SUBNETS).id);
    return { return: true };
  },
};

function describe({ id, account, region, vpcId, cidr, zone, mapPublicIpOnLaunch, tags }: Subnet) {
  return {
    subnetId: id,
    subnetArn: `arn:${partitionOf(region).name}:ec2:${region}:${account}:subnet/${id}`,
    ownerId: account,
    vpcId,
    state: "available",
    cidrBlock: cidr,
    availabilityZone: zone,
    availabilityZoneId: zoneId(zone),
    mapPublicIpOnLaunch,
    privateDnsNameOptionsOnLaunch: { hostnameType: "ip-name" },
    tagSet: tagSet(tags),
  };
}
