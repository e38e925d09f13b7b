import type { SharedConfig } from "./credentials/shared-config.ts";
import type { ElbApi } from "./elb-types.ts";
import { toUserError } from "./errors.ts";
import type { Scope, Session } from "./scope.ts";
import { type AgentFor, type AwsSettings, namedRegion } from "./settings.ts";
import type { Aws } from "./types.ts";

export type * from "./ec2-types.ts";
export * from "./elb-types.ts";
export { AwsError, failedWith } from "./errors.ts";
export type * from "./resource-types.ts";
export type * from "./settings.ts";
export type * from "./types.ts";

/** AWS as one identity sees it. */
export interface AwsAccess {
  defaultRegion(): Promise<string | undefined>;
  in(region: string, signal: AbortSignal): Aws;
}

/** Loads nothing until it is used, and then only the service that is asked for. */
export function createAwsAccess(settings: AwsSettings, agentFor: AgentFor): AwsAccess {
  let shared: Promise<SharedConfig> | undefined;
  let session: Promise<Session> | undefined;
  let callerArn: string | undefined;

  function sharedConfig(): Promise<SharedConfig> {
    shared ??= import("./credentials/shared-config.ts").then(({ loadSharedConfig }) => loadSharedConfig(settings));
    return shared;
  }

  function open(region: string): Promise<Session> {
    session ??= Promise.all([import("./session.ts"), sharedConfig()]).then(([{ createSession }, config]) =>
      createSession(settings, config, agentFor, region),
    );
    return session;
  }

  return {
    async defaultRegion() {
      try {
        return namedRegion(settings) || (await sharedConfig()).region;
      } catch (thrown) {
        throw toUserError(thrown);
      }
    },
    in(region, signal) {
      const scope = async (): Promise<Scope> => ({ session: await open(region), region, signal });
      const eks = () => import("./eks.ts");
      const ec2 = () => import("./ec2.ts");
      const groups = () => import("./ec2-security-groups.ts");
      const classic = () => import("./elb.ts");
      const elbv2 = () => import("./elbv2.ts");
      const elb = (api: ElbApi) => (api === "classic" ? classic() : elbv2());
      const iam = () => import("./iam.ts");
      return {
        async getCallerArn() {
          callerArn ??= await (await import("./sts.ts")).getCallerArn(await scope());
          return callerArn;
        },
        signClusterToken: async (audience) => (await import("./token.ts")).signClusterToken(await scope(), audience),
        describeCluster: async (name) => (await eks()).describeCluster(await scope(), name),
        listNodeGroups: async (cluster) => (await eks()).listNodeGroups(await scope(), cluster),
        listFargateProfiles: async (cluster) => (await eks()).listFargateProfiles(await scope(), cluster),
        listAccessEntryArns: async (cluster) => (await eks()).listAccessEntryArns(await scope(), cluster),
        listAccessEntries: async (cluster) => (await eks()).listAccessEntries(await scope(), cluster),
        isAccessEntryDead: async (cluster, arn) =>
          (await import("./dead-access-entry.ts")).isAccessEntryDead(await scope(), cluster, arn),
        getAccessChangedAt: async (cluster, callerArn) =>
          (await import("./access-age.ts")).getAccessChangedAt(await scope(), cluster, callerArn),
        findInstances: async (by, values) => (await ec2()).listInstances(await scope(), { [by]: values }),
        listInstances: async (filters) => (await ec2()).listInstances(await scope(), filters),
        hasTerminationProtection: async (id) => (await ec2()).hasProtection(await scope(), id, "disableApiTermination"),
        hasStopProtection: async (id) => (await ec2()).hasProtection(await scope(), id, "disableApiStop"),
        terminateInstances: async (ids) => (await ec2()).terminateInstances(await scope(), ids),
        listNetworkInterfaces: async (filters) => (await ec2()).listNetworkInterfaces(await scope(), filters),
        deleteNetworkInterface: async (id) => (await ec2()).deleteNetworkInterface(await scope(), id),
        hasVpc: async (id) => (await ec2()).hasVpc(await scope(), id),
        listVolumes: async (filters) => (await ec2()).listVolumes(await scope(), filters),
        listLaunchTemplates: async (filters) => (await ec2()).listLaunchTemplates(await scope(), filters),
        deleteLaunchTemplate: async (id) => (await ec2()).deleteLaunchTemplate(await scope(), id),
        listSecurityGroups: async (filters) => (await groups()).listSecurityGroups(await scope(), filters),
        revokeRule: async (rule) => (await groups()).revokeRule(await scope(), rule),
        deleteSecurityGroup: async (id) => (await groups()).deleteSecurityGroup(await scope(), id),
        listLoadBalancers: async (api) => (await elb(api)).listLoadBalancers(await scope()),
        getElbTags: async (api, ids) => (await elb(api)).getElbTags(await scope(), ids),
        countHealthyTargets: async (api, id) => (await elb(api)).countHealthyTargets(await scope(), id),
        deleteLoadBalancer: async (api, id) => (await elb(api)).deleteLoadBalancer(await scope(), id),
        hasDeletionProtection: async (arn) => (await elbv2()).hasDeletionProtection(await scope(), arn),
        listTargetGroups: async () => (await elbv2()).listTargetGroups(await scope()),
        deleteTargetGroup: async (arn) => (await elbv2()).deleteTargetGroup(await scope(), arn),
        listInstanceProfiles: async () => (await iam()).listInstanceProfiles(await scope()),
        getInstanceProfileTags: async (name) => (await iam()).getInstanceProfileTags(await scope(), name),
        deleteInstanceProfile: async (profile) => (await iam()).deleteInstanceProfile(await scope(), profile),
        getInstanceProfileRoles: async (arn) => (await iam()).getInstanceProfileRoles(await scope(), arn),
        getPrincipalArn: async (type, name) => (await iam()).getPrincipalArn(await scope(), type, name),
      };
    },
  };
}
