// Joins this machine's loopback to that of a network namespace, where this file runs as a program. A
// socket keeps the namespace that made it, so each side accepts connections and hands them to the other.

import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

type Message = { connect?: number; host?: string; listen?: number; ready?: true };
type Send = (message: Message, socket?: Socket) => unknown;

/** Listens on loopback, and has the other side join each connection to its own port `to`. */
export async function relay(port: number, to: number, send: Send) {
  const server = createServer({ pauseOnConnect: true }, (socket) => send({ connect: to }, socket));
  await once(server.listen(port, "127.0.0.1").unref(), "listening");
  return (server.address() as AddressInfo).port;
}

export function deliver(message: Message, socket?: Socket) {
  if (!socket) return;
  const onward = connect({ host: message.host ?? "127.0.0.1", port: message.connect, noDelay: true });
  socket.setNoDelay().on("error", () => onward.destroy());
  onward.on("error", () => socket.destroy());
  socket.pipe(onward).pipe(socket);
}

if (process.argv[1] === import.meta.filename) {
  const send: Send = (message, socket) => process.send(message, socket);
  process.on("disconnect", () => process.exit());
  process.on("message", async (message: Message, socket?: Socket) => {
    if (message.listen) send({ listen: await relay(message.listen, message.listen, send) });
    else deliver(message, socket);
  });
  send({ ready: true });
}
