// The load generator. It writes ready-made bytes to sockets, so that it needs far less time than the server.

import { once } from "node:events";
import { createConnection } from "node:net";
import { LOOPBACK } from "../../../infra/harness/src/loopback.ts";
import type { Case } from "./cases.ts";
import type { Install } from "./install.ts";

const CONNECTIONS = 8;

/** Enough to keep each under the rate limit for one address. */
const ADDRESSES = 256;

export function requestsOf(
  { operationName, query, variables, isAnonymous }: Omit<Case, "title" | "target">,
  { tokens, commandIds }: Install,
): Buffer[] {
  return Array.from({ length: ADDRESSES }, (_, number) => {
    const body = JSON.stringify({ operationName, query, variables: variables?.(commandIds, number) });
    const head = [
      "POST /graphql HTTP/1.1",
      `host: ${LOOPBACK}`,
      "accept: application/json",
      "content-type: application/json",
      `content-length: ${Buffer.byteLength(body)}`,
      `cf-connecting-ip: 192.0.2.${number}`,
      ...(isAnonymous ? [] : [`authorization: Bearer ${tokens[number % tokens.length]}`]),
    ];
    return Buffer.from(`${head.join("\r\n")}\r\n\r\n${body}`);
  });
}

/** A kept-alive connection. `send` gives the reply's body, and fails unless it is a 200 with data and no errors. */
export async function connect(port: number) {
  const socket = createConnection({ host: LOOPBACK, port, noDelay: true });
  await once(socket, "connect");
  let reply = Promise.withResolvers<Buffer>();
  let received: Buffer | undefined;

  socket.on("error", (error) => reply.reject(error));
  socket.on("end", () => reply.reject(new Error("the server closed the connection")));
  socket.on("data", (chunk: Buffer) => {
    received = received ? Buffer.concat([received, chunk]) : chunk;
    const headEnd = received.indexOf("\r\n\r\n");
    if (headEnd < 0) return;
    const head = received.toString("latin1", 0, headEnd);
    const body = received.subarray(headEnd + 4);
    const length = Number(/^content-length: (\d+)/im.exec(head)?.[1]);
    if (body.length < length) return;
    received = undefined;
    const hasData = body.indexOf('{"data":{') === 0 && !body.includes('"errors":');
    if (head.startsWith("HTTP/1.1 200 ") && body.length === length && hasData) reply.resolve(body);
    else reply.reject(new Error(`a reply cannot be counted:\n${head}\n\n${body}`));
  });

  return {
    send(request: Buffer): Promise<Buffer> {
      reply = Promise.withResolvers();
      socket.write(request);
      return reply.promise;
    },
    close: () => void socket.destroy(),
  };
}

export async function ask(port: number, request: Buffer) {
  const { send, close } = await connect(port);
  return JSON.parse(String(await send(request).finally(close))).data;
}

/** Sends the requests round and round, each connection its next as soon as it has an answer. */
export async function load(port: number, requests: Buffer[], seconds: number) {
  const connections = await Promise.all(Array.from({ length: CONNECTIONS }, () => connect(port)));
  const [start, cpuBefore] = [performance.now(), process.cpuUsage()];
  const elapsed = () => (performance.now() - start) / 1000;
  let count = 0;
  await Promise.all(
    connections.map(async ({ send }) => {
      while (elapsed() < seconds) await send(requests[count++ % requests.length]);
    }),
  ).finally(() => {
    for (const { close } of connections) close();
  });
  const { user, system } = process.cpuUsage(cpuBefore);
  return {
    count,
    perSecond: count / elapsed(),
    /** The share of one core that this process took. */
    ownShare: (user + system) / 1e6 / elapsed(),
  };
}
