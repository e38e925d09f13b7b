import { Readable } from "node:stream";
import type { HttpResponse } from "@smithy/core/protocols";
import { NodeHttpHandler } from "@smithy/node-http-handler";
import { name, version } from "../../package.json";
import { createCredentials } from "./credentials/index.ts";
import type { SharedConfig } from "./credentials/shared-config.ts";
import { hasFipsEndpoint } from "./fips.ts";
import { requireAwsReply } from "./replies.ts";
import type { ClientConfig, RequestHandler, RoleAssumers, Session } from "./scope.ts";
import type { AgentFor, AwsSettings, Service } from "./settings.ts";

const CONNECT_TIMEOUT_MS = 5_000;
const REQUEST_TIMEOUT_MS = 20_000;

/** `stsRegion` is where roles are assumed when the settings name no region; it decides the partition. */
export function createSession(
  settings: AwsSettings,
  shared: SharedConfig,
  agentFor: AgentFor,
  stsRegion: string,
): Session {
  // The SDK is bundled, so its notice about future Node.js versions is nothing that a user can act on.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";
  const requestHandler = createRequestHandler(agentFor, shared.ca);
  const clients = new Map<string, unknown>();

  const stsConfig = (): ClientConfig => session.configFor("sts", shared.region ?? stsRegion);
  const assumers: RoleAssumers = {
    roleAssumer: async (source, input) => (await import("./sts.ts")).assumeRole(stsConfig(), source, input),
    roleAssumerWithWebIdentity: async (input) =>
      (await import("./sts.ts")).assumeRoleWithWebIdentity(stsConfig(), input),
    clientConfig: { requestHandler },
  };

  const session: Session = {
    shared,
    credentials: createCredentials(settings, shared, assumers),
    configFor(service, region) {
      const endpoint = shared.endpoint(service);
      return {
        region,
        endpoint,
        ignoreConfiguredEndpointUrls: true,
        // The SDK refuses to combine these with an endpoint; hashicorp/aws lets the endpoint win.
        useFipsEndpoint: shared.useFipsEndpoint && !endpoint && hasFipsEndpoint(service, region),
        useDualstackEndpoint: shared.useDualstackEndpoint && !endpoint,
        maxAttempts: shared.maxAttempts,
        requestHandler,
        // CloudTrail records it with each deletion.
        customUserAgent: [[name, version]],
        // Marked, so that the SDK does not put a cache of its own in front of ours.
        credentials: Object.assign(() => session.credentials(), { memoized: true }),
      };
    },
    client<Client>(service: Service, region: string, create: new (config: ClientConfig) => Client): Client {
      const key = `${service} ${region}`;
      if (!clients.has(key)) clients.set(key, new create(session.configFor(service, region)));
      return clients.get(key) as Client;
    },
  };
  return session;
}

function createRequestHandler(agentFor: AgentFor, ca: string | undefined): RequestHandler {
  const handlers = new Map<string, Promise<NodeHttpHandler>>();
  async function open(origin: string): Promise<NodeHttpHandler> {
    const agent = await agentFor(new URL(origin), ca);
    return new NodeHttpHandler({
      httpAgent: agent,
      httpsAgent: agent,
      connectionTimeout: CONNECT_TIMEOUT_MS,
      requestTimeout: REQUEST_TIMEOUT_MS,
      socketTimeout: REQUEST_TIMEOUT_MS,
      throwOnRequestTimeout: true,
    });
  }
  return {
    async handle(request, options) {
      const origin = `${request.protocol}//${request.hostname}${request.port ? `:${request.port}` : ""}`;
      const handler = handlers.get(origin) ?? open(origin);
      handlers.set(origin, handler);
      const { response } = await (await handler).handle(request, options);
      return { response: await withCheckedBody(request.body, response) };
    },
  };
}

async function withCheckedBody(requestBody: unknown, response: HttpResponse): Promise<HttpResponse> {
  if (response.statusCode >= 300) return response;
  const body = Buffer.concat(await response.body.toArray());
  requireAwsReply(requestBody, body);
  return Object.assign(response, { body: Readable.from([body]) });
}
