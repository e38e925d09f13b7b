import { once } from "node:events";
import { mkdtempSync, rmdirSync, rmSync } from "node:fs";
import { type AddressInfo, createServer, type Server as NetServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createServer as createTlsServer } from "node:tls";
import type { handleUnaryCall, ServiceDefinition, UntypedServiceImplementation } from "@grpc/grpc-js";
// The package's index would also load its whole client, at every start.
import { Server } from "@grpc/grpc-js/build/src/server.js";
import { ServerCredentials } from "@grpc/grpc-js/build/src/server-credentials.js";
import { createServerCertificate } from "./certificate.ts";
import type { AnyFields, Provider } from "./definition.ts";
import { type Log, log } from "./log.ts";
import { loadProtos } from "./protos.ts";
import { createService, type Method, type Request } from "./service.ts";

export interface ListenOptions {
  /** PEM. The only client that may connect; without it the server speaks plain text. */
  readonly clientCertificate?: string;
  readonly onShutdown?: () => void;
  readonly log?: Log;
}

export interface Listener {
  readonly network: "unix" | "tcp";
  readonly address: string;
  /** DER, when the server speaks TLS. */
  readonly certificate?: Buffer;
  /** Ends every wait, as StopProvider does. */
  stop(): void;
  close(): void;
}

const SHUTDOWN_GRACE_MS = 500;
const MAX_MESSAGE_BYTES = 256 * 1024 * 1024;
// The shortest limit among the platforms, less our own directory and file names.
const MAX_SOCKET_PARENT_BYTES = 80;

export async function listen(provider: Provider<AnyFields, unknown>, options: ListenOptions = {}): Promise<Listener> {
  const server = new Server({ "grpc.max_receive_message_length": MAX_MESSAGE_BYTES, "grpc.enable_channelz": 0 });
  const protos = loadProtos();
  const add = (name: string, methods: Record<string, Method>): void =>
    server.addService(protos[name] as ServiceDefinition, unary(methods));
  const service = createService(provider, options.log ?? log);
  add("tfplugin6.Provider", service);
  add("grpc.health.v1.Health", { Check: async () => ({ status: 1 }) });
  add("plugin.GRPCController", {
    async Shutdown() {
      const { onShutdown } = options;
      if (onShutdown) {
        // Once this reply has left, or soon in any case: Terraform kills a slow process, and our socket would stay.
        server.tryShutdown(onShutdown);
        setTimeout(onShutdown, SHUTDOWN_GRACE_MS);
      }
      return {};
    },
  });

  // We accept the connections ourselves, and gRPC gets only those that have passed the TLS check.
  const { injectConnection } = server.createConnectionInjector(ServerCredentials.createInsecure());
  const { socketServer, certificate } = options.clientCertificate
    ? await createPinnedServer(options.clientCertificate, injectConnection)
    : { socketServer: createServer({ noDelay: true }, injectConnection), certificate: undefined };
  const directory = createSocketDirectory();
  const path = directory && join(directory, "grpc");
  function close(): void {
    socketServer.close();
    server.forceShutdown();
    if (directory) removeDirectory(directory);
  }
  try {
    await once(socketServer.listen(path ? { path } : { host: "127.0.0.1", port: 0 }), "listening");
  } catch (error) {
    close();
    throw error;
  }
  const address = path ?? `127.0.0.1:${(socketServer.address() as AddressInfo).port}`;
  return { network: path ? "unix" : "tcp", address, certificate, stop: () => void service.StopProvider?.({}), close };
}

/**
 * Mutual TLS with one client, whose certificate must match byte for byte. Naming it as a CA instead would make
 * Node.js parse all its bundled root certificates first, which takes as long as the rest of our start-up.
 */
async function createPinnedServer(
  clientPem: string,
  admit: (socket: Socket) => void,
): Promise<{ socketServer: NetServer; certificate: Buffer }> {
  const expected = Buffer.from(clientPem.replace(/-----[^-]+-----/g, ""), "base64");
  const { der, certificatePem: cert, keyPem: key } = await createServerCertificate();
  // OpenSSL still makes the client prove that it holds its certificate's key.
  const trust = { requestCert: true, ca: [], rejectUnauthorized: false };
  const socketServer = createTlsServer({ cert, key, ...trust, ALPNProtocols: ["h2"], noDelay: true }, (socket) => {
    if (socket.getPeerX509Certificate()?.raw.equals(expected)) admit(socket);
    else socket.destroy();
  });
  return { socketServer, certificate: der };
}

function removeDirectory(directory: string): void {
  try {
    // Closing the server has removed the socket.
    rmdirSync(directory);
  } catch {
    rmSync(directory, { recursive: true, force: true });
  }
}

/** A private directory for a Unix socket, or nothing where one cannot be had and loopback TCP must do. */
function createSocketDirectory(): string | undefined {
  const parent = process.env.PLUGIN_UNIX_SOCKET_DIR || tmpdir();
  const fitsHandshake = Buffer.byteLength(parent) <= MAX_SOCKET_PARENT_BYTES && !/[|\n]/.test(parent);
  if (process.platform === "win32" || !fitsHandshake) return undefined;
  try {
    return mkdtempSync(join(parent, "plugin-"));
  } catch {
    return undefined;
  }
}

function unary(methods: Record<string, Method>): UntypedServiceImplementation {
  const adapt =
    (method: Method): handleUnaryCall<Request, object> =>
    (call, respond) => {
      method(call.request).then((reply) => respond(null, reply), respond);
    };
  return Object.fromEntries(Object.entries(methods).map(([name, method]) => [name, adapt(method)]));
}
