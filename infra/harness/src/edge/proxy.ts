import {
  type IncomingHttpHeaders,
  type IncomingMessage,
  type RequestOptions,
  request,
  type ServerResponse,
} from "node:http";
import { Socket } from "node:net";
import { LOOPBACK, workerdAgent } from "../loopback.ts";

/** workerd skips a request body that the Worker left unread up to 64 KB. Past that, it closes the connection. */
const SKIPPABLE_BYTES = 32 * 1024;

type Written = (error?: Error | null) => void;

/** Ignores failed writes. Otherwise the early answer that workerd sent before it closed would go unread. */
class UploadSocket extends Socket {
  override _write(chunk: unknown, encoding: BufferEncoding, written: Written): void {
    super._write(chunk, encoding, () => written());
  }

  override _writev(chunks: { chunk: unknown; encoding: BufferEncoding }[], written: Written): void {
    super._writev?.(chunks, () => written());
  }
}

/** Shared connections for most requests, and one of its own for a request after which workerd may close it. */
function connectionFor({ headers }: IncomingMessage, port: number): RequestOptions {
  const isLarge = headers["transfer-encoding"] || Number(headers["content-length"]) > SKIPPABLE_BYTES;
  return isLarge
    ? { createConnection: () => new UploadSocket().connect(port, LOOPBACK) }
    : { agent: workerdAgent };
}

/** Streams one request to workerd and the response back. Rejects only if nothing has been sent to the client. */
export function forward(incoming: IncomingMessage, outgoing: ServerResponse, port: number): Promise<void> {
  // The client may have left while a restart held its request.
  if (outgoing.destroyed) return Promise.resolve();

  return new Promise((resolve, reject) => {
    const upstream = request({
      host: LOOPBACK,
      port,
      ...connectionFor(incoming, port),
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
