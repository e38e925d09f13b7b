import { parseIamArn } from "../../aws/arn.ts";
import { parseProxyUrl } from "../../network/proxy-rules.ts";
import {
  block,
  blocks,
  bool,
  type Check,
  checkedNumber,
  checkedString,
  type Diagnostic,
  invalid,
  isUnknown,
  listOf,
  mapOf,
  optional,
  type PlanConfig,
  required,
  type StringType,
  sensitive,
  setOf,
  string,
} from "../../provider/index.ts";
import { HOUR, MINUTE, parseDuration } from "../../support/duration.ts";
import { checkRegion, clusterName, httpsHost, regionName } from "../arguments.ts";

/** As in hashicorp/aws, an empty string means unset. The checks on secrets never quote their value. */
function unlessEmpty(check: Check<string>): StringType {
  return checkedString((text) => (text === "" ? undefined : check(text)));
}

const proxyUrl = unlessEmpty((text) =>
  parseProxyUrl(text)
    ? undefined
    : 'This is not a proxy URL. Use "http://HOST:PORT", "https://HOST:PORT" or "socks5://HOST:PORT", with any user and password percent-encoded.',
);
const endpointUrl = unlessEmpty((text) =>
  /^https?:\/\//.test(text) && URL.canParse(text) ? undefined : 'This is not a URL. Use "https://HOST".',
);
const roleArn = unlessEmpty((text) =>
  parseIamArn(text)?.type === "role"
    ? undefined
    : `${JSON.stringify(text)} is not an IAM role's ARN. Use "arn:aws:iam::ACCOUNT:role/NAME".`,
);
const headerText = unlessEmpty((text) =>
  /^[!-~]+$/.test(text)
    ? undefined
    : "This has a space, a line break or a character outside ASCII. If it comes from a file, pass it through trimspace().",
);
const pem = unlessEmpty((text) =>
  text.includes("-----BEGIN CERTIFICATE-----")
    ? undefined
    : "This is not a PEM certificate. If it is EKS's certificate data, pass it through base64decode().",
);
const sessionName = unlessEmpty((text) =>
  /^[\w+=,.@-]{2,64}$/.test(text)
    ? undefined
    : `${JSON.stringify(text)} is not a name that STS accepts. Use 2 to 64 letters, digits and any of _+=,.@-`,
);
const sessionDuration = unlessEmpty((text) => {
  const ms = parseDuration(text) ?? 0;
  return ms >= 15 * MINUTE && ms <= 12 * HOUR
    ? undefined
    : `${JSON.stringify(text)} is not a duration that STS accepts. Use one from "15m" to "12h".`;
});
const policy = unlessEmpty((text) => {
  try {
    JSON.parse(text);
    return undefined;
  } catch {
    return "This is not JSON. Build the policy with jsonencode(), or put a policy's ARN in `policy_arns`.";
  }
});
const count = checkedNumber((value) =>
  Number.isInteger(value) && value >= 0 ? undefined : `${value} is not a count. Use a whole number, 0 or more.`,
);

const session = {
  role_arn: optional(roleArn, "The role to assume."),
  session_name: optional(sessionName, "The session's name, which `{{SessionName}}` stands for in a mapping."),
  duration: optional(sessionDuration, 'How long a session lasts, from `"15m"` to `"12h"`. It is renewed as needed.'),
  policy: optional(policy, "A JSON policy that narrows the session's permissions."),
  policy_arns: optional(setOf(string), "Managed policies that narrow the session's permissions."),
};

export const schema = {
  region: optional(
    unlessEmpty(checkRegion),
    "The default region. Otherwise `AWS_REGION`, `AWS_DEFAULT_REGION` or the profile's.",
  ),
  profile: optional(
    string,
    "The profile in the shared AWS files. It wins over keys in the environment; `AWS_PROFILE` does not.",
  ),
  access_key: optional(headerText, "A static access key."),
  secret_key: sensitive(optional(string, "The secret of `access_key`.")),
  token: sensitive(optional(headerText, "The session token of a temporary `access_key`.")),
  shared_config_files: optional(listOf(string), "Replaces `~/.aws/config`. Later files win."),
  shared_credentials_files: optional(listOf(string), "Replaces `~/.aws/credentials`. Later files win."),
  use_fips_endpoint: optional(
    bool,
    "Use FIPS endpoints, also in tokens. Otherwise `AWS_USE_FIPS_ENDPOINT` or the profile's.",
  ),
  custom_ca_bundle: optional(
    string,
    "A PEM file that replaces the trusted roots for AWS requests. Otherwise `AWS_CA_BUNDLE` or the profile's.",
  ),
  http_proxy: sensitive(
    optional(proxyUrl, "The proxy for HTTP, and for HTTPS if no other is set. Otherwise `HTTP_PROXY`."),
  ),
  https_proxy: sensitive(optional(proxyUrl, "The proxy for HTTPS, to AWS and to Kubernetes. Otherwise `HTTPS_PROXY`.")),
  no_proxy: optional(
    string,
    "Domains, addresses and CIDR ranges to reach directly, separated by commas. Otherwise `NO_PROXY`. Loopback is always direct.",
  ),
  max_retries: optional(
    count,
    "How often the AWS SDK retries one request. Otherwise `AWS_MAX_ATTEMPTS`, the profile's, or twice. Transient errors are then retried until the timeout.",
  ),
  assume_role: blocks(
    {
      ...session,
      external_id: optional(string, "The external id that the role's trust policy asks for."),
      source_identity: optional(sessionName, "The source identity to record in the session."),
      tags: optional(mapOf(string), "Session tags."),
      transitive_tag_keys: optional(setOf(string), "The tags that pass on to later sessions."),
    },
    "A role to assume. Several are chained, in order.",
  ),
  assume_role_with_web_identity: block(
    {
      ...session,
      web_identity_token: sensitive(optional(string, "The OIDC token. Otherwise `TF_AWS_WEB_IDENTITY_TOKEN`.")),
      web_identity_token_file: optional(
        string,
        "A file that holds the OIDC token. Otherwise `AWS_WEB_IDENTITY_TOKEN_FILE`.",
      ),
    },
    "A role to assume with an OIDC token, before any `assume_role`. `access_key` wins over it.",
  ),
  endpoints: block(
    {
      eks: optional(endpointUrl, "For EKS."),
      sts: optional(endpointUrl, "For STS. Tokens still name STS's own host, as the cluster requires."),
      ec2: optional(endpointUrl, "For EC2."),
      iam: optional(endpointUrl, "For IAM."),
      elb: optional(endpointUrl, "For Classic Load Balancers."),
      elbv2: optional(endpointUrl, "For Application and Network Load Balancers."),
    },
    "URLs that replace AWS's own. Otherwise `AWS_ENDPOINT_URL_<SERVICE>`, `AWS_ENDPOINT_URL` or the profile's.",
  ),
  kubernetes: blocks(
    {
      cluster_name: required(clusterName, "The cluster that this block is about."),
      region: optional(
        regionName,
        "That cluster's region. Without it, the block serves that name in every region that has no block of its own.",
      ),
      host: optional(httpsHost, "The address to connect to instead of the cluster's endpoint."),
      tls_server_name: optional(headerText, "The name to expect in the certificate, where it is not that of `host`."),
      proxy_url: sensitive(
        optional(proxyUrl, "An HTTP, HTTPS or SOCKS5 proxy for this cluster alone. `no_proxy` does not apply to it."),
      ),
      cluster_ca_certificate: optional(pem, "The PEM bundle to trust instead of the cluster's."),
      token: sensitive(
        optional(headerText, "A bearer token to use instead of the AWS identity, such as a service account's."),
      ),
    },
    "How one cluster's API is reached, for tunnels and break-glass access.",
  ),
};

export function* validate(config: PlanConfig<typeof schema>): Iterable<Diagnostic> {
  const { access_key, secret_key, token, assume_role, assume_role_with_web_identity: web, kubernetes } = config;
  if (![access_key, secret_key, token].some(isUnknown)) {
    if (access_key && !secret_key)
      yield invalid(["secret_key"], "`access_key` is set without it. Set both, or neither.");
    if (!access_key && (secret_key || token))
      yield invalid(["access_key"], "`secret_key` or `token` is set without it. Set it too.");
  }
  if (
    web &&
    !isUnknown(web) &&
    [web.web_identity_token, web.web_identity_token_file].every((text) => typeof text === "string" && text)
  ) {
    yield invalid(
      ["assume_role_with_web_identity", "web_identity_token"],
      "`web_identity_token_file` is set too. Set only one of them.",
    );
  }

  const roles = isUnknown(assume_role) ? [] : assume_role;
  for (const [index, role] of roles.entries()) {
    if (isUnknown(role) || role.role_arn) continue;
    const problem = invalid(
      ["assume_role", index, "role_arn"],
      "No role is named, so none is assumed. Set it, or leave the block out.",
    );
    // hashicorp/aws lets a lone empty block pass, and modules use that to make the role optional.
    yield roles.length > 1 ? problem : { ...problem, severity: "warning", summary: "assume_role has no role_arn" };
  }

  const seen = new Set<string>();
  for (const [index, override] of (isUnknown(kubernetes) ? [] : kubernetes).entries()) {
    if (isUnknown(override) || isUnknown(override.cluster_name) || isUnknown(override.region)) continue;
    const key = `${override.cluster_name}@${override.region ?? ""}`;
    if (seen.has(key)) {
      yield invalid(
        ["kubernetes", index, "cluster_name"],
        `An earlier block is about ${JSON.stringify(override.cluster_name)} too. Merge the two, or give each its own \`region\`.`,
      );
    }
    seen.add(key);
  }
}
