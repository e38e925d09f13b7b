import { AwsError } from "../../../src/aws/index.ts";
import type { Dependencies } from "../../../src/cluster/dependencies.ts";
import { ConnectionError, type HttpRequest } from "../../../src/kubernetes/index.ts";
import type { Scheduler } from "../scheduler.ts";
import { ACCOUNT, type ConfigMap, mayEdit, OWNERS, type SimulatedCluster } from "./cluster.ts";
import type { Command, Judge } from "./judge.ts";

export interface Process {
  scheduler: Scheduler;
  cluster: SimulatedCluster;
  judge: Judge;
  caller: string;
  /** The command on whose behalf a request is made. */
  command(): Command;
  /** The chance of each kind of fault on each request. */
  faultRate: number;
  /** The chance that a mutating webhook changes a write. */
  mutationRate: number;
  denied: string[];
  /** Called before and after each request takes effect. Never resolves once the process has crashed. */
  step(): Promise<void>;
}

const TOKEN_LIFETIME_MS = 15 * 60_000;
const notFound = (name: string): [number, unknown] => [404, { kind: "Status", details: { name } }];

/** What one provider process sees. Only the AWS calls and the HTTP transport are replaced; all above them is real. */
export function simulatedDependencies(process: Process): Dependencies {
  const { scheduler, cluster, judge, caller, faultRate } = process;
  const sessionArn = `arn:aws:sts::${ACCOUNT}:assumed-role/${caller.split("/")[1]}/ci`;
  let validFrom = 0;

  function fault(name: string): boolean {
    if (!scheduler.chance(faultRate)) return false;
    judge.count(name);
    return true;
  }

  const aws =
    (action: string, answer: (...args: never[]) => unknown) =>
    async (...args: never[]) => {
      await process.step();
      if (process.denied.includes(action)) throw new AwsError("denied", `${action} failed: AccessDenied`, action);
      if (fault("AWS throttles")) throw new AwsError("transient", `${action} failed: Throttling`, action);
      return answer(...args);
    };
  const replies = {
    DescribeCluster: () => ({
      cluster: {
        arn: `arn:aws:eks:us-west-2:${ACCOUNT}:cluster/demo`,
        status: "ACTIVE",
        createdAt: new Date(cluster.createdAt),
        endpoint: "https://demo.invalid",
        certificateAuthority: { data: "Y2E=" },
      },
    }),
    ListNodegroups: () => ({ nodegroups: cluster.groups.map(({ name }) => name) }),
    DescribeNodegroup({ nodegroupName }) {
      const group = cluster.groups.find(({ name }) => name === nodegroupName);
      if (!group) throw new AwsError("not-found", "ResourceNotFoundException");
      return { nodegroup: { nodeRole: group.roleArn, status: group.status } };
    },
    ListFargateProfiles: () => ({ fargateProfileNames: [] }),
    DescribeInstances({ Filters: [{ Values }] }) {
      const Instances = cluster.nodes
        .filter(({ name }) => Values.includes(name))
        .map(({ name, role }) => ({
          InstanceId: name,
          PrivateDnsName: name,
          State: { Name: "running" },
          IamInstanceProfile: { Arn: `instance-profile/${btoa(role).replaceAll("/", "_")}` },
        }));
      return { Reservations: [{ Instances }] };
    },
    GetInstanceProfile: ({ InstanceProfileName }) => ({
      InstanceProfile: { Roles: [{ Arn: atob(InstanceProfileName.replaceAll("_", "/")) }] },
    }),
  };
  const calls = {
    getCallerArn: aws("sts:GetCallerIdentity", () => sessionArn),
    signClusterToken: async () => ({ token: `${scheduler.time}`, expiresAt: scheduler.time + TOKEN_LIFETIME_MS }),
    send: ({ name, action }, input) => aws(action, replies[name])(input),
  };

  function serve({ method, path, token, body }: HttpRequest, command?: Command, basedOn?: number): [number, unknown?] {
    if (path === "/readyz") return [200];
    const user = cluster.identify(caller);
    const signedAt = Number(token);
    if (!user || signedAt < validFrom || scheduler.time - signedAt > TOKEN_LIFETIME_MS) return [401];
    if (path.endsWith("/selfsubjectreviews"))
      return [201, { status: { userInfo: { ...user, extra: { arn: [sessionArn] } } } }];
    if (path === "/api") return [200];
    if (!mayEdit(user)) return [403];
    if (path.endsWith("/subjectaccessreviews")) return [201, { status: { allowed: mayEdit(body.spec) } }];
    if (path.startsWith("/api/v1/nodes")) return serveNodes(path);

    const stored = cluster.configMap;
    if (method === "GET") return stored ? [200, stored] : notFound("aws-auth");
    if (!stored && method !== "POST") return notFound("aws-auth");
    // As in Kubernetes, a write that names no version is unconditional.
    const version = (body.preconditions ?? body.metadata).resourceVersion;
    if (stored && (method === "POST" || (version && version !== stored.metadata.resourceVersion))) {
      judge.count("conflicts");
      return [409];
    }
    const next = method === "DELETE" ? undefined : JSON.parse(JSON.stringify(body));
    judge.beforeWrite(command, next, basedOn);
    cluster.store(next && admit(next, command));
    command.wrote = true;
    if (command.mutated) judge.forgetClaims();
    return [200, cluster.configMap];
  }

  function admit(sent: ConfigMap, command: Command): ConfigMap {
    if (!scheduler.chance(process.mutationRate)) return sent;
    const pinsData = scheduler.chance(0.6);
    command.mutated = pinsData && command.mutated !== "annotation" ? "data" : "annotation";
    judge.count(pinsData ? "writes whose data was pinned" : "writes whose annotation was dropped");
    judge.note(pinsData ? "a webhook pins the data" : "a webhook drops the annotation");
    if (pinsData) return { ...sent, data: cluster.configMap?.data };
    const { [OWNERS]: _dropped, ...annotations } = sent.metadata.annotations ?? {};
    return { ...sent, metadata: { ...sent.metadata, annotations } };
  }

  function serveNodes(path: string): [number, unknown?] {
    if (!path.includes("?")) {
      const node = cluster.nodes.find(({ name }) => path.endsWith(`/${name}`));
      const conditions = [{ type: "Ready", status: node?.ready ? "True" : "Unknown" }];
      return node ? [200, { spec: {}, status: { conditions } }] : notFound(path.split("/").at(-1));
    }
    const items = cluster.nodes.map(({ name, group }) => ({
      metadata: { name, uid: name, labels: group ? { "eks.amazonaws.com/nodegroup": group } : {} },
    }));
    return [200, { items }];
  }

  async function transport(request: HttpRequest) {
    // Probes change nothing and are most of the requests, so they take no time and meet few faults.
    const isProbe = request.path === "/readyz" || request.path.endsWith("/selfsubjectreviews");
    if (isProbe && !request.signal.aborted && !scheduler.chance(0.1)) {
      const [status, reply] = serve(request);
      return { status, body: JSON.stringify(reply ?? {}) };
    }
    const command = process.command();
    // The node inventory lies between the last two reads.
    const basedOn = command.reads.at(-2) ?? command.reads.at(-1);
    await process.step();
    if (request.signal.aborted || fault("resets")) throw new ConnectionError("tcp", "ECONNRESET");
    if (fault("429s")) return { status: 429, body: "", retryAfterMs: 1000 };
    if (fault("404s from a gateway")) return { status: 404, body: "" };
    if (fault("5xx")) return { status: 503, body: "" };
    if (fault("expired tokens")) validFrom = scheduler.time;
    if (fault("requests that land late")) {
      scheduler.after(scheduler.upTo(300), () => serve(request, command, basedOn));
      throw new ConnectionError("reply", "i/o timeout");
    }
    const [status, reply] = serve(request, command, basedOn);
    if (request.method === "GET" && request.path.endsWith("/aws-auth")) command.reads.push(scheduler.time);
    const body = JSON.stringify(reply ?? {});
    await process.step();
    if (fault("lost replies")) throw new ConnectionError("reply", "socket hang up");
    return { status, body };
  }

  return {
    settings: {},
    environment: {},
    aws: { defaultRegion: async () => "us-west-2", in: () => calls },
    connect: async () => transport,
    clock: scheduler,
    log: () => {},
  };
}
