import { once } from "node:events";
import { Agent, type Server } from "node:http";
import type { AddressInfo } from "node:net";

export const LOOPBACK = "127.0.0.1";

/** Connections to workerd. Idle ones are dropped well before workerd closes them, after five seconds. */
export const workerdAgent = new Agent({ keepAlive: true, timeout: 2000 });

export function loopbackOrigin(port: number): string {
  return `http://${LOOPBACK}:${port}`;
}

/** Port 0 takes any free port. Returns the port that was bound. */
export async function listen(server: Server, port: number): Promise<number> {
  // Closing an idle connection would race with a client that is about to reuse it.
  server.keepAliveTimeout = 0;
  server.listen(port, LOOPBACK);
  await once(server, "listening");
  return (server.address() as AddressInfo).port;
}

/** Binds the port that was used last time if it is still free, and any other if not. */
export async function listenPreferably(server: Server, port = 0): Promise<number> {
  try {
    return await listen(server, port);
  } catch (error) {
    if (!isAddressInUse(error)) throw error;
    return listen(server, 0);
  }
}

export function isAddressInUse(error: unknown): boolean {
  return (error as NodeJS.ErrnoException).code === "EADDRINUSE";
}
