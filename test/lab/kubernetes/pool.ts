import { program, UnavailableError } from "../../../scripts/setup.mjs";
import { type BackendKind, failure, type KubernetesApi, type Webhooks } from "./api.ts";
import type { ControllerManager } from "./controller-manager.ts";
import { EmbeddedApi } from "./embedded.ts";
import { RealServer } from "./real.ts";

const MOST_KEPT_IDLE = 2;

/** Booting takes seconds and wiping milliseconds, so real servers are kept for the life of the process. */
const idle: RealServer[] = [];

/** The real API server wherever it can be had. CI accepts nothing else. */
export async function defaultBackend(): Promise<BackendKind> {
  if (process.env.CI) return "real";
  if (process.env.LAB_BACKEND === "embedded") return "embedded";
  try {
    await program("etcd");
    await program("kube-apiserver");
    await program("kube-controller-manager");
    return "real";
  } catch (error) {
    if (error instanceof UnavailableError) return "embedded";
    throw error;
  }
}

/** An empty API server that asks `webhooks` about its callers until it is released. */
export async function leaseApi(kind: BackendKind, webhooks: Webhooks): Promise<KubernetesApi> {
  if (kind === "embedded") return new EmbeddedApi(webhooks);

  const server = await takeServer();
  server.webhooks = webhooks;
  const pending = new Set<Promise<unknown>>();
  let released: Promise<void> | undefined;
  let manager: ControllerManager | undefined;

  // A write still on its way must land before the wipe, not in the next cluster.
  function track<T>(work: Promise<T>): Promise<T> {
    pending.add(work);
    return work.finally(() => pending.delete(work));
  }

  async function giveBack() {
    await Promise.allSettled(pending);
    await manager?.end();
    server.webhooks = undefined;
    if (idle.length >= MOST_KEPT_IDLE || !server.running || (await server.isSlowToWipe())) return server.stop();
    await server.wipe();
    idle.push(server);
  }

  return {
    kind,
    adminToken: server.adminToken,
    send: async (request) => (released ? failure(503, "the cluster is gone") : track(server.send(request))),
    seedNodes: async (nodes) => (released ? undefined : track(server.seed("minions", nodes))),
    real: {
      get hasControllerManager() {
        return manager !== undefined;
      },
      async startControllerManager() {
        const executable = await program("kube-controller-manager");
        if (released) throw new Error("The cluster has gone.");
        manager ??= server.startControllerManager(executable);
        return manager;
      },
      revision: () => server.revision(),
      seed: (folder, objects) => track(server.seed(folder, objects)),
    },
    release() {
      released ??= giveBack();
      return released;
    },
  };
}

async function takeServer(): Promise<RealServer> {
  for (let server = idle.pop(); server; server = idle.pop()) {
    if (server.running) return server;
    server.stop();
  }
  return RealServer.start();
}
