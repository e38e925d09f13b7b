import type { AwsCredentialIdentity } from "@smithy/types";
import { AwsError, toAwsError } from "../errors.ts";
import type { RoleAssumers } from "../scope.ts";
import { presentToSdk, type SharedConfig } from "./shared-config.ts";
import type { Section } from "./shared-files.ts";

// The SDK would pick among a profile's sources in an order of its own, so it is shown a profile that has just one.
const PROFILE = "terraform-provider-eks-source";
// Without a logger, the SDK prints advice about an order of sources that is not ours.
const SILENT = { debug() {}, info() {}, warn() {}, error() {} };

/** The credentials of SSO, `aws login` or a `credential_process`. */
export async function fromSdkProfile(
  section: Section,
  shared: SharedConfig,
  { clientConfig }: RoleAssumers,
): Promise<AwsCredentialIdentity> {
  const { fromIni } = await import("@aws-sdk/credential-provider-ini");
  // `aws login` renews its session in the profile's region.
  presentToSdk(
    new Map(shared.sections).set(`profile ${PROFILE}`, { region: shared.region, ...section }),
    shared.environment,
  );
  try {
    // Roles are assumed by our own chain.
    return await fromIni({ profile: PROFILE, clientConfig, roleAssumer: async (source) => source })();
  } catch (error) {
    if (error instanceof Error) {
      // The command line of a credential_process may hold a secret.
      error.message = error.message
        .replace(/^Command failed: .*\n?/, "credential_process failed. ")
        .replaceAll(PROFILE, () => shared.profileName);
    }
    throw toAwsError(error, `Loading the profile ${JSON.stringify(shared.profileName)}`);
  }
}

/** The container's role or the instance's. "machine" is the first where there is one, and else the second. */
export async function fromMachine(
  source: "EcsContainer" | "Ec2InstanceMetadata" | "machine",
  shared: SharedConfig,
  sts: RoleAssumers,
): Promise<AwsCredentialIdentity> {
  const env = shared.environment;
  const hasContainer = env.AWS_CONTAINER_CREDENTIALS_RELATIVE_URI || env.AWS_CONTAINER_CREDENTIALS_FULL_URI;
  const hasInstance = env.AWS_EC2_METADATA_DISABLED?.toLowerCase() !== "true";
  const lacking = `The profile ${JSON.stringify(shared.profileName)} has credential_source = ${source}, but`;
  if (source === "EcsContainer" && !hasContainer) {
    throw new AwsError("credentials", `${lacking} this container has no role. Use another profile here.`);
  }
  if (source === "Ec2InstanceMetadata") {
    if (!hasInstance) {
      throw new AwsError("credentials", `${lacking} AWS_EC2_METADATA_DISABLED is set. Use another profile here.`);
    }
    // The SDK offers the instance's role alone only as the source of a role.
    return fromSdkProfile({ credential_source: source, role_arn: "unused" }, shared, sts);
  }
  const { defaultProvider } = await import("@aws-sdk/credential-provider-node");
  try {
    // A profile that does not exist, and no token file, rule out every source before the machine's.
    return await defaultProvider({ ...sts, profile: PROFILE, webIdentityTokenFile: "", logger: SILENT })();
  } catch (error) {
    throw toAwsError(error, "Finding credentials");
  }
}
