import { once } from "node:events";
import type { IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { httpServer } from "../support/http.ts";

export interface Call {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: string;
}

export interface Reply {
  status?: number;
  headers?: Record<string, string>;
  /** A string is sent as it is, and anything else as JSON. */
  body?: unknown;
}

export interface Server {
  url: string;
  close(): Promise<void>;
}

/** Listens on a free port of 127.0.0.1. What `handler` throws is answered with the status 500. */
export async function serve(handler: (call: Call) => Reply | Promise<Reply>): Promise<Server> {
  const server = httpServer(async (request, response) => {
    try {
      const { method = "GET", headers } = request;
      const call = { method, url: new URL(url + request.url), headers, body: await text(request) };
      const { status = 200, headers: given, body = "" } = await handler(call);
      const isText = typeof body === "string";
      response.writeHead(status, { ...(isText ? {} : { "content-type": "application/json" }), ...given });
      response.end(isText ? body : JSON.stringify(body));
    } catch (error) {
      response.writeHead(500).end(`the stand-in failed: ${error}`);
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url: string = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url,
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}

/** Prints what `start` gives as one line of JSON, and serves until stdin closes. */
export async function runAlone(start: () => Promise<Server>): Promise<void> {
  const server = await start();
  console.log(JSON.stringify(server));
  await once(process.stdin.resume(), "end");
  await server.close();
}
