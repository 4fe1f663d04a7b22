import { once } from "node:events";
import type { IncomingHttpHeaders, ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { afterAll } from "vitest";
import { httpServer } from "./http.ts";

export type Service = Awaited<ReturnType<typeof startService>>;

export interface Received {
  method: string;
  /** The path and the query, as they were sent. */
  url: string;
  headers: IncomingHttpHeaders;
  json;
}

const stops: (() => void)[] = [];

afterAll(() => {
  for (const stop of stops) stop();
});

/**
 * A loopback server for operations to act on, which keeps every request. What `answer` returns is sent as JSON.
 * If it returns nothing, the response is its own to end, or to leave hanging.
 */
export async function startService(answer: (request: Received, response: ServerResponse) => unknown) {
  const received: Received[] = [];
  const server = httpServer(async (incoming, response) => {
    const body = await text(incoming).catch(() => null);
    if (body === null) return;
    const { method, url, headers } = incoming;
    const request = { method, url, headers, json: body ? JSON.parse(body) : undefined };
    received.push(request);
    const reply = await answer(request, response);
    if (reply !== undefined) response.end(JSON.stringify(reply));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  stops.push(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, received };
}
