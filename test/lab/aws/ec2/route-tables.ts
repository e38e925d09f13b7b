import { AwsError } from "../errors.ts";
import { dependencyViolation } from "../network/errors.ts";
import { resourceId } from "../network.ts";
import type { Action, Call } from "../service.ts";
import { lookUp } from "./listing.ts";
import { add, all, find, type Kinds, list, type Route, remove } from "./routing.ts";
import { tagSet } from "./tags.ts";
import { VPCS } from "./vpcs.ts";

export const routeTableActions: Record<string, Action> = {
  CreateRouteTable: (call) => ({
    routeTable: describe(call, add(call, "rtb", { vpcId: lookUp(call, VPCS).id, routes: [], subnets: new Map() })),
  }),

  DescribeRouteTables(call) {
    const tables = list(call, "rtb", {
      "vpc-id": ({ vpcId }) => vpcId,
      "association.main": ({ isDefault = false }) => String(isDefault),
      "association.route-table-association-id": ({ subnets }) => [...subnets.keys()],
    });
    return { routeTableSet: tables.map((table) => describe(call, table)) };
  },

  DeleteRouteTable(call) {
    const { id, isDefault, subnets } = find(call, "rtb");
    if (isDefault || subnets.size > 0)
      throw dependencyViolation(`The routeTable '${id}' has dependencies and cannot be deleted.`);
    return remove(call, "rtb");
  },

  CreateRoute(call) {
    const { routes } = find(call, "rtb");
    const route = routeIn(call);
    if (routes.some((each) => each.destinationCidrBlock === route.destinationCidrBlock)) {
      const message = `The route identified by ${route.destinationCidrBlock} already exists.`;
      throw new AwsError(400, "RouteAlreadyExists", message);
    }
    routes.push(route);
    return { return: true };
  },

  ReplaceRoute(call) {
    find(call, "rtb").routes.splice(indexOfRoute(call), 1, routeIn(call));
    return { return: true };
  },

  DeleteRoute(call) {
    find(call, "rtb").routes.splice(indexOfRoute(call), 1);
    return { return: true };
  },

  AssociateRouteTable(call) {
    const table = find(call, "rtb");
    if (all(call, "rtb").some(({ subnets }) => [...subnets.values()].includes(call.params.SubnetId))) {
      const message = `the specified association for route table ${table.id} conflicts with an existing association`;
      throw new AwsError(400, "Resource.AlreadyAssociated", message);
    }
    return { associationId: associate(table, call.params.SubnetId) };
  },

  ReplaceRouteTableAssociation: (call) => ({ newAssociationId: associate(find(call, "rtb"), disassociate(call)) }),

  DisassociateRouteTable(call) {
    disassociate(call);
    return { return: true };
  },
};

function routeIn({ params }: Call): Route {
  const { DestinationCidrBlock: destinationCidrBlock, GatewayId: gatewayId, NatGatewayId: natGatewayId } = params;
  return { destinationCidrBlock, gatewayId, natGatewayId };
}

function indexOfRoute(call: Call): number {
  const destination = call.params.DestinationCidrBlock;
  const index = find(call, "rtb").routes.findIndex((route) => route.destinationCidrBlock === destination);
  if (index < 0) throw new AwsError(400, "InvalidRoute.NotFound", `no route with destination ${destination}`);
  return index;
}

function associate({ subnets }: Kinds["rtb"], subnetId: string): string {
  const id = resourceId("rtbassoc");
  subnets.set(id, subnetId);
  return id;
}

/** Returns the subnet that the association had. */
function disassociate(call: Call): string {
  const id = call.params.AssociationId;
  for (const { subnets } of all(call, "rtb")) {
    const subnetId = subnets.get(id);
    if (subnetId && subnets.delete(id)) return subnetId;
  }
  throw new AwsError(400, "InvalidAssociationID.NotFound", `The association ID '${id}' does not exist`);
}

function describe(
  { world }: Call,
  { id: routeTableId, account, vpcId, routes, subnets, isDefault, tags }: Kinds["rtb"],
) {
  const associations = [
    ...(isDefault ? [{ routeTableAssociationId: routeTableId.replace("rtb", "rtbassoc"), main: true }] : []),
    ...[...subnets].map(([routeTableAssociationId, subnetId]) => ({ routeTableAssociationId, subnetId, main: false })),
  ];
  const routeSet = routes.map((route) => ({
    ...route,
    state: world.ec2.routing.has(route.gatewayId ?? route.natGatewayId ?? "") ? "active" : "blackhole",
    origin: "CreateRoute",
  }));
  const associationSet = associations.map((each) => ({
    ...each,
    routeTableId,
    associationState: { state: "associated" },
  }));
  return { routeTableId, vpcId, ownerId: account, routeSet, associationSet, tagSet: tagSet(tags) };
}
