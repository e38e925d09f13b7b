import { type AgentFor, type AwsAccess, type AwsSettings, createAwsAccess } from "../aws/index.ts";
import type { Endpoint, Transport } from "../kubernetes/index.ts";
import { chooseProxy, type ProxySettings, proxyFor } from "../network/proxy-rules.ts";
import { type Clock, systemClock } from "../support/clock.ts";
import type { Environment } from "../support/environment.ts";

/** How one cluster's API is reached, where DescribeCluster's answer will not do. */
export interface KubernetesOverride {
  readonly clusterName: string;
  /** Without it, the override is for that name in every region that has none of its own. */
  readonly region?: string;
  readonly host?: string;
  readonly tlsServerName?: string;
  readonly proxyUrl?: string;
  readonly caCertificate?: string;
  readonly token?: string;
}

export interface Settings extends AwsSettings, ProxySettings {
  readonly kubernetes?: readonly KubernetesOverride[];
}

export type Log = (
  message: string,
  fields: Readonly<Record<string, string | number | undefined>>,
  level?: "info" | "warn",
) => void;

export function overrideFor(
  { kubernetes = [] }: Settings,
  name: string,
  region: string,
): KubernetesOverride | undefined {
  const named = kubernetes.filter(({ clusterName }) => clusterName === name);
  return named.find((override) => override.region === region) ?? named.find((override) => !override.region);
}

/** Everything outside the process. Tests put a simulated one in its place. */
export interface Dependencies {
  readonly settings: Settings;
  readonly environment: Environment;
  readonly aws: AwsAccess;
  connect(endpoint: Endpoint): Promise<Transport>;
  readonly clock: Clock;
  readonly log: Log;
}

export function createDependencies(settings: Settings, environment: Environment, log: Log): Dependencies {
  const agentFor: AgentFor = async (url, ca) => {
    const { createRoute } = await import("../network/route.ts");
    return createRoute(url, chooseProxy(url, settings, environment), { ca }).agent();
  };
  return {
    settings,
    environment,
    aws: createAwsAccess(settings, environment, agentFor),
    async connect(endpoint) {
      const { createRoute } = await import("../network/route.ts");
      const { createTransport } = await import("../kubernetes/transport.ts");
      return createTransport(
        endpoint,
        createRoute(new URL(endpoint.url), proxyFor(endpoint, { settings, environment }), endpoint),
      );
    },
    clock: systemClock,
    log,
  };
}
