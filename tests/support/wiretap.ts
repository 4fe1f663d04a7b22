import { once } from "node:events";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export type Call = { method: string; url: URL; path: string; type: string; body: Buffer };

/**
 * Stands between `mnemose` and the local Cloudflare's API for one test, and notes each call.
 * `afterCall` runs once a call has had its effect; if it returns true, the reply is dropped.
 */
export async function wiretap(env: Record<string, string>, afterCall = (_: Call): unknown => false) {
  const target = new URL(env.CLOUDFLARE_API_BASE_URL);
  const calls: Call[] = [];
  const server = createServer(async (incoming, outgoing) => {
    const url = new URL(incoming.url, target);
    const path = url.pathname.replace(target.pathname, "");
    const body = await buffer(incoming).catch(() => Buffer.of());
    const call = { method: incoming.method, url, path, type: incoming.headers["content-type"] ?? "", body };
    calls.push(call);
    const onward = request(url, { method: call.method, headers: { ...incoming.headers, host: target.host } });
    onward.on("error", () => outgoing.destroy());
    onward.on("response", async (reply) => {
      const answer = await buffer(reply);
      if ((await afterCall(call)) === true) outgoing.destroy();
      else outgoing.writeHead(reply.statusCode, reply.headers).end(answer);
    });
    onward.end(body);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());

  const isRead = ({ method, path, body }: Call) =>
    method === "GET" ||
    (path.endsWith("/query") && JSON.parse(String(body)).batch?.every(({ sql }) => sql.startsWith("SELECT")));
  const { port } = server.address() as AddressInfo;
  return {
    calls,
    env: { CLOUDFLARE_API_BASE_URL: `http://127.0.0.1:${port}${target.pathname}` },
    writes: () => calls.filter((call) => !isRead(call)).map((call) => `${call.method} ${call.path}`),
  };
}
