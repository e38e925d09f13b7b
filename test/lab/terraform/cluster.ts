import {
  bool,
  computed,
  defaulted,
  listOf,
  mapOf,
  number,
  oneOf,
  optional,
  type Resource,
  required,
  string,
  UNKNOWN,
} from "../../../src/provider/index.ts";
import { addClusterSecurityGroup } from "../aws/eks-security-group.ts";
import { AUTHENTICATION_MODES, type AuthenticationMode, type Cluster } from "../cluster/cluster.ts";
import type { Lab } from "../lab.ts";

const schema = {
  name: required(string, "Cluster name."),
  region: optional(string, "Default: the lab's."),
  generation: optional(number, "Change it to replace the cluster under the same name."),
  vpc_id: optional(string, "With it, EKS also makes the cluster security group there."),
  subnet_ids: optional(listOf(string), "Where its controllers make things. Read only at creation."),
  creator_is_admin: defaulted(bool, true, "False withholds the creator's access entry."),
  kubernetes_version: optional(string, "Updated in place."),
  tags: optional(mapOf(string), "Updated in place."),
  authentication_mode: defaulted(oneOf(...AUTHENTICATION_MODES), "CONFIG_MAP", "Updated in place, forward only."),
  creating_ms: defaulted(number, 0, "How long it stays CREATING, and refuses connections, after create has returned."),
  deleting_ms: defaulted(number, 0, "How long it stays DELETING after delete has returned."),
  id: computed(string, "The name, as in hashicorp/aws."),
  arn: computed(string, "The cluster's ARN."),
  endpoint: computed(string, "New with each cluster."),
  certificate_authority_data: computed(string, "The CA bundle in base64."),
};

export const labCluster: Resource<typeof schema, Lab> = {
  name: "lab_cluster",
  description: "Stands in for aws_eks_cluster.",
  version: 0,
  schema,
  replaceOn: ["name", "region", "generation", "vpc_id"],

  plan(config, prior) {
    const {
      id = UNKNOWN,
      arn = UNKNOWN,
      endpoint = UNKNOWN,
      certificate_authority_data = UNKNOWN,
    } = prior?.state ?? {};
    return { ...config, id, arn, endpoint, certificate_authority_data };
  },

  async apply(config, prior, { client: lab }) {
    const mode = config.authentication_mode as AuthenticationMode;
    const tags = { ...config.tags };
    const existing = prior && find(lab, prior.state);
    if (existing) {
      existing.tags = tags;
      existing.version = config.kubernetes_version ?? existing.version;
      if (mode !== existing.authenticationMode) existing.setAuthenticationMode(mode);
      return { state: { ...config, ...outputs(existing) } };
    }

    const cluster = await lab.createCluster(config.name, {
      region: config.region ?? undefined,
      status: config.creating_ms > 0 ? "CREATING" : "ACTIVE",
      authenticationMode: mode,
      tags,
      vpcId: config.vpc_id ?? undefined,
      details: config.subnet_ids ? { resourcesVpcConfig: { subnetIds: config.subnet_ids } } : {},
      version: config.kubernetes_version ?? undefined,
      creatorIsAdmin: config.creator_is_admin,
    });
    if (config.vpc_id) addClusterSecurityGroup(lab, cluster);
    if (config.creating_ms > 0) {
      if (cluster.door.state === "open") void cluster.door.play(["refuse", config.creating_ms]);
      lab.after(config.creating_ms, () => cluster.status === "CREATING" && cluster.setStatus("ACTIVE"));
    }
    return { state: { ...config, ...outputs(cluster) } };
  },

  read({ state }, { client: lab }) {
    const cluster = find(lab, state);
    return cluster
      ? { state: { ...state, ...outputs(cluster), authentication_mode: cluster.authenticationMode } }
      : null;
  },

  async delete({ state }, { client: lab }) {
    const cluster = find(lab, state);
    const leaving = [...(cluster?.nodeGroups.values() ?? [])].filter(({ status }) => status === "DELETING");
    await Promise.all(leaving.map((group) => group.delete()));
    await cluster?.requestDeletion(state.deleting_ms);
  },
};

function find(lab: Lab, { name, region }: { name: string | null; region: string | null }): Cluster | undefined {
  return lab.clusters.find(lab.account, region ?? lab.region, name ?? "");
}

function outputs({ name, arn, endpoint, certificateAuthority }: Cluster) {
  return { id: name, arn, endpoint, certificate_authority_data: btoa(certificateAuthority) };
}
