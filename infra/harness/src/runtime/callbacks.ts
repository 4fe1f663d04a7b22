import { randomUUID } from "node:crypto";
import { createServer, type Server } from "node:http";
import { getRequestListener, type HttpBindings } from "@hono/node-server";
import { type Context, Hono } from "hono";
import { z } from "zod";
import { isSameSecret } from "../account/tokens.ts";
import { type Broker, ContentType, Delay, type Outgoing } from "../events/broker.ts";
import { describe } from "../log.ts";
import { LOOPBACK, listen } from "../loopback.ts";

const SECRET = "Harness-Secret";
const QUEUE = "Harness-Queue";
const BINDING_DELAY = "Harness-Delay";

const Batch = z.object({
  messages: z.array(
    z.object({ body: z.base64(), contentType: ContentType.default("v8"), delaySecs: Delay.optional() }),
  ),
});

/** The server to which workerd's queue producers send, and the workerd services that lead to it. */
export class Callbacks {
  readonly #server: Server;
  readonly #port: number;
  readonly #secret = randomUUID();

  private constructor(server: Server, port: number) {
    this.#server = server;
    this.#port = port;
  }

  static async listen(): Promise<Callbacks> {
    const server = createServer();
    return new Callbacks(server, await listen(server, 0));
  }

  queueService(queue: string, delay?: number) {
    const headers = { [QUEUE]: queue, ...(delay !== undefined && { [BINDING_DELAY]: String(delay) }) };
    return this.#service(`harness:queue:${queue}:${delay}`, headers);
  }

  failingService() {
    return this.#service("harness:failing", {});
  }

  /** Answers the protocol that workerd's queue producers speak. */
  serve(broker: Broker): void {
    const send = (c: Context, messages: Outgoing[]) => {
      const queue = c.req.header(QUEUE) ?? "";
      const header = c.req.header("X-Msg-Delay-Secs") ?? c.req.header(BINDING_DELAY);
      broker.send(queue, messages, header === undefined ? undefined : Delay.parse(Number(header)));
      return c.json({ metadata: { metrics: broker.metrics(queue) } });
    };

    const app = new Hono<{ Bindings: HttpBindings }>()
      .use(async (c, next) => {
        if (!isSameSecret(c.req.header(SECRET) ?? "", this.#secret)) return c.text("Forbidden", 403);
        if (!c.req.header(QUEUE))
          return c.json({ success: false, error: "the bound resource was deleted" }, 500);
        return next();
      })
      .post("/message", async (c) => {
        const contentType = ContentType.parse(c.req.header("X-Msg-Fmt") ?? "v8");
        return send(c, [{ contentType, body: Buffer.from(await c.req.arrayBuffer()) }]);
      })
      .post("/batch", async (c) => {
        const { messages } = Batch.parse(await c.req.json());
        return send(
          c,
          messages.map(({ body, contentType, delaySecs }) => ({
            contentType,
            body: Buffer.from(body, "base64"),
            delaySeconds: delaySecs,
          })),
        );
      })
      .get("/metrics", (c) => c.json(broker.metrics(c.req.header(QUEUE) ?? "")))
      .onError((error, c) => {
        // workerd makes the producer's exception from the status text or, under newer flags, from this header.
        const cause = describe(error).replace(/[^ -~]+/g, " ");
        c.env.outgoing.statusMessage = cause;
        return c.body(null, 400, { "CF-Queues-Error-Cause": cause });
      });
    this.#server.on("request", getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  }

  #service(name: string, headers: Record<string, string>) {
    const injectRequestHeaders = Object.entries({ ...headers, [SECRET]: this.#secret }).map(
      ([name, value]) => ({ name, value }),
    );
    return { name, external: { address: `${LOOPBACK}:${this.#port}`, http: { injectRequestHeaders } } };
  }
}
