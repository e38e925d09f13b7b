import { zoneId } from "./ec2/catalog.ts";
import { ACCESS_ENTRY_ROUTES } from "./eks-access-entries.ts";
import { ADDON_ROUTES, addonsOf } from "./eks-addons.ts";
import { CLUSTER, clusterOf, finishedUpdate, names, type Routes } from "./eks-common.ts";
import { describeCluster } from "./eks-descriptions.ts";
import { NODE_GROUP_ROUTES } from "./eks-node-groups.ts";
import { POD_IDENTITY_ROUTES, podIdentitiesOf } from "./eks-pod-identity.ts";
import { addClusterSecurityGroup } from "./eks-security-group.ts";
import { VERSION_ROUTES } from "./eks-versions.ts";
import { AwsError, invalidParameter } from "./errors.ts";
import type { Call, Service } from "./service.ts";

const ZONES_WITHOUT_EKS = ["use1-az3", "usw1-az2", "cac1-az3"];

const ROUTES: Routes = {
  ...ACCESS_ENTRY_ROUTES,
  ...ADDON_ROUTES,
  ...NODE_GROUP_ROUTES,
  ...POD_IDENTITY_ROUTES,
  ...VERSION_ROUTES,
  ListClusters: [
    "GET /clusters",
    (call) =>
      names(
        call,
        "clusters",
        call.clusters.living(call.account, call.region).map(({ name }) => name),
      ),
  ],
  CreateCluster: ["POST /clusters", createCluster],
  DescribeCluster: [`GET ${CLUSTER}`, (call) => ({ cluster: describeCluster(clusterOf(call)) })],
  DeleteCluster: [`DELETE ${CLUSTER}`, deleteCluster],
  UpdateClusterConfig: [`POST ${CLUSTER}/update-config`, updateClusterConfig],
  UpdateClusterVersion: [`POST ${CLUSTER}/updates`, updateClusterVersion],
  DescribeUpdate: [`GET ${CLUSTER}/updates/:id`, ({ params }) => finishedUpdate(params.id)],
  TagResource: ["POST /tags/:arn", (call) => Object.assign(taggedBy(call).tags, call.params.tags) && {}],
  UntagResource: ["DELETE /tags/:arn", untag],
  ListTagsForResource: ["GET /tags/:arn", (call) => ({ tags: taggedBy(call).tags })],
};

const PATTERNS = Object.entries(ROUTES).map(
  ([action, [route]]) => [action, new RegExp(`^${route.replace(/:(\w+)/g, "(?<$1>[^/]+)")}$`)] as const,
);

export const eks: Service = {
  protocol: "json",
  actions: Object.fromEntries(Object.entries(ROUTES).map(([name, [, action]]) => [name, action])),
  parse({ method, url, body }) {
    const line = `${method} ${url.pathname}`;
    const [action = line, pattern] = PATTERNS.find(([, each]) => each.test(line)) ?? [];
    const fromPath = Object.entries(pattern?.exec(line)?.groups ?? {}).map(([name, value]) => [
      name,
      decodeURIComponent(value),
    ]);
    const tagKeys = url.searchParams.getAll("tagKeys");
    const params = {
      ...Object.fromEntries([...url.searchParams, ...fromPath]),
      ...(tagKeys.length > 0 && { tagKeys }),
      ...JSON.parse(body.toString() || "{}"),
    };
    return { action, params };
  },
};

async function createCluster({ world, clusters, session, region, params }: Call) {
  const { name, version, tags, accessConfig, clientRequestToken: _, ...details } = params;
  if (!/^[0-9A-Za-z][\w-]{0,99}$/.test(name)) throw invalidParameter("The name parameter contains invalid characters.");
  for (const id of details.resourcesVpcConfig?.subnetIds ?? []) {
    const zone = world.ec2.subnets.get(id)?.zone;
    if (zone && ZONES_WITHOUT_EKS.includes(zoneId(zone))) {
      const message = `Cannot create cluster '${name}' because EKS does not support creating control plane instances in ${zone}.`;
      throw new AwsError(400, "UnsupportedAvailabilityZoneException", message);
    }
  }
  const cluster = await clusters.create(name, session.principal, {
    region,
    version,
    tags,
    details,
    authenticationMode: accessConfig?.authenticationMode,
    creatorIsAdmin: accessConfig?.bootstrapClusterCreatorAdminPermissions,
    vpcId: world.ec2.subnets.get(details.resourcesVpcConfig?.subnetIds?.[0])?.vpcId,
    privateOnly: details.resourcesVpcConfig?.endpointPublicAccess === false,
  });
  addClusterSecurityGroup(world, cluster);
  return { cluster: describeCluster(cluster) };
}

async function deleteCluster(call: Call) {
  const cluster = clusterOf(call);
  await cluster.requestDeletion();
  return { cluster: { ...describeCluster(cluster), status: "DELETING" } };
}

function updateClusterConfig(call: Call) {
  const cluster = clusterOf(call);
  const { cluster: _name, clientRequestToken: _token, accessConfig, resourcesVpcConfig, ...details } = call.params;
  if (accessConfig?.authenticationMode) cluster.setAuthenticationMode(accessConfig.authenticationMode);
  if (resourcesVpcConfig?.endpointPublicAccess !== undefined)
    cluster.privateOnly = !resourcesVpcConfig.endpointPublicAccess;
  const network = { ...(cluster.details.resourcesVpcConfig as object), ...resourcesVpcConfig };
  Object.assign(cluster.details, details, { resourcesVpcConfig: network });
  return finishedUpdate();
}

function updateClusterVersion(call: Call) {
  clusterOf(call).version = call.params.version;
  return finishedUpdate();
}

function taggedBy({ clusters, account, region, params }: Call): { tags: Record<string, string> } {
  const resource = clusters
    .living(account, region)
    .flatMap((cluster) => [
      cluster,
      ...cluster.nodeGroups.values(),
      ...addonsOf(cluster).values(),
      ...podIdentitiesOf(cluster).values(),
      ...(cluster.authenticationMode === "CONFIG_MAP" ? [] : cluster.accessEntries.list()),
    ])
    .find(({ arn }) => arn === params.arn);
  if (!resource) throw new AwsError(404, "NotFoundException", `No resource found for ${params.arn}.`);
  return resource;
}

function untag(call: Call) {
  for (const key of call.params.tagKeys) delete taggedBy(call).tags[key];
  return {};
}
