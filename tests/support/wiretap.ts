import { once } from "node:events";
import { type IncomingHttpHeaders, request } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { httpServer } from "./http.ts";

export type Call = { method: string; url: URL; path: string; headers: IncomingHttpHeaders; body: Buffer };

/** Runs once a call has had its effect, and holds back the reply. If it returns true, the reply is dropped. */
export type AfterCall = (call: Call) => unknown;

/** Stands between a client and the server at `address` until it is closed, and notes each call. */
export async function tap(address: string, afterCall: AfterCall = () => false) {
  const target = new URL(address);
  const calls: Call[] = [];
  const server = httpServer(async (incoming, outgoing) => {
    const { method, headers } = incoming;
    const url = new URL(incoming.url, target);
    const body = await buffer(incoming).catch(() => undefined);
    if (!body) return;
    const call = { method, url, path: url.pathname.replace(target.pathname, ""), headers, body };
    calls.push(call);
    const onward = request(url, { method, headers: { ...headers, host: target.host } });
    onward.on("error", () => outgoing.destroy());
    onward.on("response", async (reply) => {
      const answer = await buffer(reply);
      if ((await afterCall(call)) === true) outgoing.destroy();
      else outgoing.writeHead(reply.statusCode, reply.headers).end(answer);
    });
    onward.end(body);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");

  return {
    calls,
    address: `http://127.0.0.1:${(server.address() as AddressInfo).port}${target.pathname}`,
    writes: () => calls.filter((call) => !isRead(call)).map((call) => `${call.method} ${call.path}`),
    close: () => server.close().closeAllConnections(),
  };
}

/** A tap on the local Cloudflare's API for one test, with the variable that sends `mnemose` through it. */
export async function wiretap(env: Record<string, string>, afterCall?: AfterCall) {
  const { address, close, ...heard } = await tap(env.CLOUDFLARE_API_BASE_URL, afterCall);
  onTestFinished(close);
  return { ...heard, env: { CLOUDFLARE_API_BASE_URL: address } };
}

export function isFromWrangler({ headers }: Call) {
  return headers["user-agent"]?.startsWith("wrangler") ?? false;
}

function isRead({ method, path, body }: Call) {
  if (method === "GET" || path.endsWith("/bulk/get")) return true;
  if (!/\/(query|raw)$/.test(path)) return false;
  const query = JSON.parse(String(body));
  return (query.batch ?? [query]).every(({ sql }) => sql.startsWith("SELECT"));
}
