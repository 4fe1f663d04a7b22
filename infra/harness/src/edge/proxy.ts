import { type IncomingHttpHeaders, type IncomingMessage, request, type ServerResponse } from "node:http";
import { LOOPBACK, workerdAgent } from "../loopback.ts";

/** Streams one request to workerd and the response back. Rejects only if nothing has been sent to the client. */
export function forward(incoming: IncomingMessage, outgoing: ServerResponse, port: number): Promise<void> {
  // The client may have left while a restart held its request.
  if (outgoing.destroyed) return Promise.resolve();

  return new Promise((resolve, reject) => {
    const upstream = request({
      host: LOOPBACK,
      port,
      agent: workerdAgent,
      method: incoming.method,
      path: incoming.url,
      // Miniflare takes `request.cf` from a header, which is not the client's to set.
      headers: { ...endToEnd(incoming.headers), "cf-connecting-ip": LOOPBACK, "mf-cf-blob": "{}" },
    });
    upstream.on("response", (response) => {
      const { "transfer-encoding": _framing, ...headers } = endToEnd(response.headers);
      outgoing.writeHead(response.statusCode ?? 502, headers);
      // A stream's first chunk may be long in coming.
      if (headers["content-length"] === undefined) outgoing.flushHeaders();
      response.on("error", () => outgoing.destroy()).pipe(outgoing);
    });
    upstream.on("error", (error) => {
      if (!outgoing.headersSent) reject(error);
    });
    outgoing.on("close", () => {
      if (!outgoing.writableFinished || !upstream.writableFinished) {
        incoming.unpipe(upstream).resume();
        upstream.destroy();
      }
      resolve();
    });
    incoming.pipe(upstream);
  });
}

function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  const {
    connection: _connection,
    "keep-alive": _keepAlive,
    expect: _expect,
    upgrade: _upgrade,
    ...rest
  } = headers;
  return rest;
}
