import { type ChildProcess, spawn } from "node:child_process";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type Server } from "node:http";
import { Agent } from "node:https";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { program } from "../../../scripts/setup.mjs";
import { createAuthority } from "../net/certificates.ts";
import { exchange, type HttpResponse } from "../net/http.ts";
import { freePort, LOOPBACK, listen } from "../net/listen.ts";
import { killOnProcessEnd, removeOnProcessEnd } from "../tether.ts";
import { ADMISSION_KINDS, syncAdmission } from "./admission.ts";
import {
  type ApiRequest,
  decode,
  HEALTH_PATHS,
  jsonRequest,
  type KubernetesObject,
  type ResourceAttributes,
  type UserInfo,
  type Webhooks,
} from "./api.ts";
import { CONTROLLERS, ControllerManager } from "./controller-manager.ts";
import { Etcd } from "./etcd.ts";

const BOOT_TIMEOUT_MS = 120_000;
const MOST_WIPED_KINDS = 50;
/** What the server goes on writing for itself after it is ready. */
const SERVER_OWNED =
  /^\/registry\/(masterleases|ranges|flowschemas|prioritylevel|servicecidrs|leases\/kube-system\/api)/;

type Flags = Record<string, string | number | boolean>;

interface Review {
  apiVersion: string;
  kind: string;
  spec: Omit<UserInfo, "username"> & { token: string; user: string; resourceAttributes?: ResourceAttributes };
}

/** kube-apiserver on an etcd of its own. Neither keeps this process alive or outlives it. */
export class RealServer {
  readonly adminToken = randomUUID();
  /** The cluster that it plays at present. */
  webhooks: Webhooks | undefined;
  readonly #directory = mkdtempSync(join(tmpdir(), "eks-lab-api-"));
  readonly #children: ChildProcess[] = [];
  readonly #removal = removeOnProcessEnd(this.#directory);
  readonly #reviewer = this.#createReviewer();
  #url = "";
  #agent: Agent | undefined;
  #etcd = new Etcd("");
  #pristine = new Set<string>();
  #pristineGroups = "";

  static async start(): Promise<RealServer> {
    const server = new RealServer();
    try {
      await server.#boot();
      return server;
    } catch (error) {
      server.stop();
      throw error;
    }
  }

  get running(): boolean {
    return this.#children.every(isRunning);
  }

  send({ method, url, headers, body }: ApiRequest): Promise<HttpResponse> {
    return exchange(this.#url + url, { method, headers, agent: this.#agent }, body);
  }

  revision(): Promise<string> {
    return this.#etcd.revision();
  }

  seed(folder: string, objects: KubernetesObject[]): Promise<void> {
    const creationTimestamp = new Date().toISOString().replace(/\.\d+/, "");
    return this.#etcd.put(
      objects.map(({ metadata, ...rest }) => [
        ["/registry", folder, metadata.namespace ?? [], metadata.name].flat().join("/"),
        JSON.stringify({ ...rest, metadata: { uid: randomUUID(), creationTimestamp, ...metadata } }),
      ]),
    );
  }

  startControllerManager(executable: string): ControllerManager {
    const cluster = { server: this.#url, "certificate-authority": join(this.#directory, "ca.crt") };
    return new ControllerManager(
      this.#launch(executable, {
        kubeconfig: this.#file("manager.json", kubeconfig(cluster, { token: this.adminToken })),
        "secure-port": 0,
        "leader-elect": false,
        controllers: CONTROLLERS,
      }),
    );
  }

  /** The server takes minutes to stop serving a thousand custom kinds, and seconds to boot. */
  async isSlowToWipe(): Promise<boolean> {
    return (await this.#etcd.keys("/registry/apiextensions.k8s.io/")).length > MOST_WIPED_KINDS;
  }

  /** Removes every object made since boot. In etcd, because finalizers would wait for controllers that have gone. */
  async wipe(): Promise<void> {
    const keys = await this.#etcd.keys("/registry/");
    const added = keys.filter((key) => !this.#pristine.has(key) && !SERVER_OWNED.test(key));
    await this.#etcd.delete(added);

    // The server goes on enforcing webhooks and serving custom resources until its watches have caught up.
    const had = (kind: string) => added.some((key) => key.includes(`/${kind}/`));
    // Every cluster installs a validating webhook and waits for it, which settles that kind.
    for (const kind of ADMISSION_KINDS) {
      if (kind !== "validatingwebhookconfigurations" && had(kind)) await syncAdmission(this, kind);
    }
    if (had("customresourcedefinitions"))
      await this.#until(async () => (await this.#groups()) === this.#pristineGroups);
  }

  stop(): void {
    for (const child of this.#children) child.kill("SIGKILL");
    this.#agent?.destroy();
    this.#reviewer.close();
    rmSync(this.#directory, { recursive: true, force: true, maxRetries: 3 });
    this.#removal.cancel();
  }

  async #boot(): Promise<void> {
    const [etcd, apiServer] = [await program("etcd"), await program("kube-apiserver")];
    const [clientPort, peerPort, port] = [await freePort(), await freePort(), await freePort()];
    const authority = await createAuthority("lab-backend");
    const { key, cert } = await authority.issue([LOOPBACK]);
    const signingKey = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey;
    const signingKeyFile = this.#file("accounts.key", signingKey.export({ type: "sec1", format: "pem" }).toString());
    const reviewer = { server: `http://${LOOPBACK}:${await listen(this.#reviewer)}` };
    const webhookFile = this.#file("webhook.json", kubeconfig(reviewer));
    this.#file("ca.crt", authority.certificate);
    this.#url = `https://${LOOPBACK}:${port}`;
    this.#agent = new Agent({ keepAlive: true, timeout: 30_000, ca: authority.certificate });
    this.#etcd = new Etcd(`http://${LOOPBACK}:${clientPort}`);

    const peer = `http://${LOOPBACK}:${peerPort}`;
    this.#launchServer(etcd, {
      "data-dir": join(this.#directory, "etcd"),
      "listen-client-urls": this.#etcd.url,
      "advertise-client-urls": this.#etcd.url,
      "listen-peer-urls": peer,
      "initial-advertise-peer-urls": peer,
      "initial-cluster": `default=${peer}`,
      "heartbeat-interval": 100,
      "election-timeout": 500,
      "unsafe-no-fsync": true,
    });
    await this.#until(() => this.#etcd.keys("/"));

    this.#launchServer(apiServer, {
      "etcd-servers": this.#etcd.url,
      "bind-address": LOOPBACK,
      "advertise-address": LOOPBACK,
      "endpoint-reconciler-type": "none",
      "secure-port": port,
      "cert-dir": this.#directory,
      "tls-cert-file": this.#file("server.crt", cert),
      "tls-private-key-file": this.#file("server.key", key),
      "service-account-key-file": signingKeyFile,
      "service-account-signing-key-file": signingKeyFile,
      "service-account-issuer": "https://lab.invalid",
      "service-cluster-ip-range": "10.100.0.0/16",
      "token-auth-file": this.#file("tokens.csv", `${this.adminToken},lab-admin,lab-admin,system:masters\n`),
      "authentication-config": this.#file("authentication.json", AUTHENTICATION_CONFIG),
      "authentication-token-webhook-config-file": webhookFile,
      "authentication-token-webhook-version": "v1",
      "authentication-token-webhook-cache-ttl": "0s",
      "authorization-mode": "Node,RBAC,Webhook",
      "authorization-webhook-config-file": webhookFile,
      "authorization-webhook-version": "v1",
      "authorization-webhook-cache-authorized-ttl": "0s",
      "authorization-webhook-cache-unauthorized-ttl": "0s",
      // A webhook's Service is then reached by its endpoints, as on EKS, and never by a cluster IP off loopback.
      "enable-aggregator-routing": true,
      "enable-priority-and-fairness": false,
      // Its timers are most of what an idle server costs. With this etcd, a read of the latest state bypasses it anyway.
      "watch-cache": false,
      "etcd-count-metric-poll-period": 0,
      profiling: false,
    });
    for (const path of ["/readyz", "/api/v1/namespaces/kube-system", "/api/v1/namespaces/default"]) {
      await this.#until(async () => (await this.send(jsonRequest("GET", path, this.adminToken))).status === 200);
    }
    this.#pristine = new Set(await this.#etcd.keys("/registry/"));
    this.#pristineGroups = await this.#groups();
  }

  async #groups(): Promise<string> {
    const { body } = decode(await this.send(jsonRequest("GET", "/apis", this.adminToken)));
    return body.groups
      .map(({ name }: { name: string }) => name)
      .sort()
      .join();
  }

  #createReviewer(): Server {
    const server = createServer((request, response) => {
      json(request).then(
        (review) => response.setHeader("content-type", "application/json").end(this.#answer(review as Review)),
        () => response.destroy(),
      );
    });
    return server.on("connection", (socket) => socket.unref()).unref();
  }

  #answer({ apiVersion, kind, spec }: Review): string {
    if (kind === "TokenReview") {
      const user = this.webhooks?.authenticate(spec.token);
      return JSON.stringify({ apiVersion, kind, status: { authenticated: user !== undefined, user } });
    }
    const allowed = this.webhooks?.authorize({ ...spec, username: spec.user }, spec.resourceAttributes) ?? false;
    return JSON.stringify({ apiVersion, kind, status: { allowed } });
  }

  #file(name: string, content: string): string {
    const path = join(this.#directory, name);
    writeFileSync(path, content);
    return path;
  }

  #logOf(executable: string): string {
    return join(this.#directory, `${basename(executable)}.log`);
  }

  #launchServer(executable: string, flags: Flags): void {
    this.#children.push(this.#launch(executable, flags));
  }

  #launch(executable: string, flags: Flags): ChildProcess {
    const log = openSync(this.#logOf(executable), "w");
    const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
    // Memory is cheaper here than the time spent collecting it, and one thread idles more cheaply than several.
    // etcd 3.4 must be told that Arm is intended.
    const env = { GOGC: "300", GOMAXPROCS: "1", ...(process.arch === "arm64" && { ETCD_UNSUPPORTED_ARCH: "arm64" }) };
    const child = spawn(executable, args, { env, detached: true, stdio: ["ignore", log, log] });
    closeSync(log);
    if (child.pid) child.once("exit", killOnProcessEnd(child.pid).cancel);
    child.unref();
    return child;
  }

  async #until(ready: () => Promise<unknown>): Promise<void> {
    const deadline = Date.now() + BOOT_TIMEOUT_MS;
    while (!(await ready().catch(() => false))) {
      if (!this.running || Date.now() > deadline) {
        const logs = this.#children.map(({ spawnfile }) => readFileSync(this.#logOf(spawnfile), "utf8").slice(-1500));
        throw new Error(`The lab's API server did not become ready:\n${logs.join("\n")}`);
      }
      await sleep(50);
    }
  }
}

function isRunning(child: ChildProcess): boolean {
  return child.exitCode === null && child.signalCode === null;
}

/** As on EKS since 1.32, only the health checks are open to anonymous callers. */
const AUTHENTICATION_CONFIG = JSON.stringify({
  apiVersion: "apiserver.config.k8s.io/v1",
  kind: "AuthenticationConfiguration",
  anonymous: { enabled: true, conditions: HEALTH_PATHS.map((path) => ({ path })) },
});

function kubeconfig(cluster: object, user: object = {}): string {
  return JSON.stringify({
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "lab", cluster }],
    users: [{ name: "lab", user }],
    contexts: [{ name: "lab", context: { cluster: "lab", user: "lab" } }],
    "current-context": "lab",
  });
}
