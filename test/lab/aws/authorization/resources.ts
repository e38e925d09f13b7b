import { isVisible } from "../ec2/listing.ts";
import type { Resource, Tags } from "../network.ts";
import type { Call } from "../service.ts";

/** Something that a call acts on. One that does not exist has an ARN and nothing else, so no condition on it holds. */
export interface Touched {
  /** As in the Service Authorization Reference. */
  type: string;
  arn: string;
  tags?: Tags;
  keys?: Record<string, string | undefined>;
}

const EC2_TYPES: Record<string, string> = {
  eni: "network-interface",
  i: "instance",
  lt: "launch-template",
  sg: "security-group",
  subnet: "subnet",
  vol: "volume",
  vpc: "vpc",
};

const BY_SERVICE: Record<string, (call: Call, arn: (resource: string, region?: string) => string) => Touched[]> = {
  ec2(call, arn) {
    const ids = Object.entries(call.params).flatMap(([name, id]) => (/^\w+Id(\.\d+)?$/.test(name) ? [String(id)] : []));
    const all = new Map(call.world.ec2.resources.map((resource) => [resource.id, resource]));
    return ids.flatMap((id) => {
      const type = EC2_TYPES[id.split("-")[0] ?? ""];
      if (!type) return [];
      const resource = all.get(id);
      const { tags, vpcId, subnetId, zone }: Partial<Resource & Record<"vpcId" | "subnetId" | "zone", string>> =
        resource && isVisible(call, resource) ? resource : {};
      const keys = {
        "ec2:Vpc": vpcId && arn(`vpc/${vpcId}`),
        "ec2:Subnet": subnetId && arn(`subnet/${subnetId}`),
        "ec2:AvailabilityZone": zone,
      };
      return [{ type, arn: arn(`${type}/${id}`), tags, keys }];
    });
  },

  elasticloadbalancing({ world: { elb }, params }, arn) {
    const { LoadBalancerName, TargetGroupArn } = params;
    if (TargetGroupArn)
      return [{ type: "targetgroup", arn: TargetGroupArn, tags: elb.targetGroups.get(TargetGroupArn)?.tags }];
    const balancer = params.LoadBalancerArn ?? arn(`loadbalancer/${LoadBalancerName}`);
    return [{ type: "loadbalancer", arn: balancer, tags: elb.loadBalancers.get(balancer)?.tags }];
  },

  eks({ clusters, account, region, params }, arn) {
    const { cluster: name, name: part, principalArn } = params;
    const cluster = clusters.find(account, region, name);
    const group = cluster?.nodeGroups.get(part);
    const entries = cluster?.authenticationMode === "CONFIG_MAP" ? [] : cluster?.accessEntries.list();
    const entry = entries?.find(({ principal }) => principal.arn === principalArn);
    return [
      { type: "cluster", arn: arn(`cluster/${name}`), tags: cluster?.tags },
      ...(part ? ["nodegroup", "fargateprofile"] : []).map((type) => ({
        type,
        arn: group?.arn ?? arn(`${type}/${name}/${part}/*`),
        tags: group?.tags,
      })),
      ...(principalArn
        ? [{ type: "access-entry", arn: entry?.arn ?? arn(`access-entry/${name}/*`), tags: entry?.tags }]
        : []),
    ];
  },

  iam({ world: { iam }, account, params }, arn) {
    const { InstanceProfileName, RoleName, UserName } = params;
    const named = (type: string, name: string | undefined, found?: { arn: string; tags: Tags }) =>
      name ? [{ type, arn: found?.arn ?? arn(`${type}/${name}`, ""), tags: found?.tags }] : [];
    return [
      ...named("instance-profile", InstanceProfileName, iam.profile(account, InstanceProfileName)),
      ...named("role", RoleName, iam.byName("role", account, RoleName ?? "")),
      ...named("user", UserName, iam.byName("user", account, UserName ?? "")),
    ];
  },
};

/** All that a call's parameters name. The action decides which of them count. */
export function touchedBy(call: Call, service: string): Touched[] {
  const { partition, account } = call.session.principal;
  const arn = (resource: string, region = call.region) =>
    `arn:${partition}:${service}:${region}:${account}:${resource}`;
  return BY_SERVICE[service]?.(call, arn) ?? [];
}
