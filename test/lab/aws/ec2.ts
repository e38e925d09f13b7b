import { catalogActions } from "./ec2/catalog.ts";
import { gatewayActions } from "./ec2/gateways.ts";
import { instanceActions } from "./ec2/instances.ts";
import { interfaceActions } from "./ec2/interfaces.ts";
import { launchTemplateActions } from "./ec2/launch-templates.ts";
import { networkAclActions } from "./ec2/network-acls.ts";
import { routeTableActions } from "./ec2/route-tables.ts";
import { securityGroupRuleActions } from "./ec2/security-group-rules.ts";
import { securityGroupActions } from "./ec2/security-groups.ts";
import { subnetActions } from "./ec2/subnets.ts";
import { tagActions } from "./ec2/tags.ts";
import { volumeActions } from "./ec2/volumes.ts";
import { vpcActions } from "./ec2/vpcs.ts";
import { parseQuery, type Service } from "./service.ts";

export const ec2: Service = {
  protocol: "ec2",
  parse: parseQuery,
  actions: {
    ...catalogActions,
    ...gatewayActions,
    ...instanceActions,
    ...interfaceActions,
    ...launchTemplateActions,
    ...networkAclActions,
    ...routeTableActions,
    ...securityGroupActions,
    ...securityGroupRuleActions,
    ...subnetActions,
    ...tagActions,
    ...volumeActions,
    ...vpcActions,
  },
};
