import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server, type Socket } from "node:net";
import type { World } from "../world.ts";

export const LOOPBACK = "127.0.0.1";

const handedOut = new Set<number>();

/**
 * Listens on a port that this process has not used before. It lies below the range that kernels assign,
 * so no outgoing connection takes it while a server that pretends to be down has let it go.
 */
export async function listen(server: Server): Promise<number> {
  // Closing an idle connection is left to the client, or it could close just as a request is sent on it.
  if ("keepAliveTimeout" in server) server.keepAliveTimeout = 0;
  for (;;) {
    const port = randomInt(12_000, 32_000);
    if (handedOut.has(port)) continue;
    handedOut.add(port);
    try {
      await once(server.listen(port, LOOPBACK), "listening");
      return port;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EADDRINUSE") throw error;
    }
  }
}

export async function freePort(): Promise<number> {
  const server = createServer();
  const port = await listen(server);
  await once(server.close(), "close");
  return port;
}

/** Listens until the lab closes, which also ends every connection. */
export async function serve(world: World, server: Server): Promise<number> {
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => {
    sockets.add(socket);
    socket.on("error", () => socket.destroy()).on("close", () => sockets.delete(socket));
  });
  const port = await listen(server);
  world.ports.add(port);
  world.lifetime.onEnd(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return port;
}
