import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { json } from "node:stream/consumers";
import type { WorkerOptions } from "miniflare";
import type { Store } from "../account/model.ts";
import { LOOPBACK, workerdAgent } from "../loopback.ts";
import type { NativeBindings } from "./native-bindings.ts";
import { type Operations, operations } from "./operations.ts";
import { type Env, OUTBOUND, storeBinding } from "./worker-options.ts";

export const BRIDGE = "harness.bridge";

export type Input<Name extends keyof Operations> = Parameters<Operations[Name]>[1];
export type Output<Name extends keyof Operations> = Awaited<ReturnType<Operations[Name]>>;

/** workerd was reached, and the operation threw. */
export class OperationError extends Error {}

const secret = randomUUID();

/** Opens every bucket at Miniflare's S3 endpoint. */
export const S3_CREDENTIALS = { accessKeyId: "harness", secretAccessKey: secret };

const SOURCE = `
import { Buffer } from "node:buffer";
globalThis.Buffer = Buffer;
const operations = (${operations})();
export default {
  async fetch(request, env) {
    if (request.headers.get("Authorization") !== env.SECRET) return new Response(null, { status: 403 });
    const { operation, binding, input } = await request.json();
    try {
      return Response.json({ output: await operations[operation](env[binding], input) });
    } catch (error) {
      return Response.json({ error: String(error?.message ?? error) });
    }
  },
};`;

export function workerBindingName(worker: string): string {
  return `worker-${worker}`;
}

/** The Worker that binds every store and every Worker. One call to it is far cheaper than Miniflare's proxies. */
export function bridgeWorker(stores: Store[], workers: string[], native: NativeBindings): WorkerOptions {
  const env: Env = { SECRET: { type: "text", value: secret } };
  for (const store of stores) {
    const binding = storeBinding(store);
    env[store] =
      binding.type === "r2" ? { ...binding, dev: { experimentalS3Credentials: S3_CREDENTIALS } } : binding;
  }
  for (const worker of workers) env[workerBindingName(worker)] = native.handlersOf(worker);
  return {
    config: {
      name: BRIDGE,
      compatibilityDate: "2025-06-01",
      compatibilityFlags: [
        "d1_binding_jsrpc",
        "nodejs_compat",
        "no_nodejs_compat_v2",
        "service_binding_extra_handlers",
      ],
      manifest: { mainModule: "bridge.js", modules: { "bridge.js": { type: "esm", contents: SOURCE } } },
      env,
    },
    dev: { outboundService: { type: "worker", worker: OUTBOUND }, unsafeDirectSockets: [{ host: LOOPBACK }] },
  };
}

export async function callBridge<Name extends keyof Operations>(
  port: number,
  operation: Name,
  binding: string,
  input: Input<Name>,
): Promise<Output<Name>> {
  const call = request({
    host: LOOPBACK,
    port,
    method: "POST",
    agent: workerdAgent,
    headers: { Authorization: secret },
  });
  call.end(JSON.stringify({ operation, binding, input }));
  const [response] = (await once(call, "response")) as [IncomingMessage];
  // From here on, reading the response reports a broken connection.
  call.on("error", () => {});
  const reply = (await json(response)) as { output: Output<Name>; error?: string };
  if (reply.error !== undefined) throw new OperationError(reply.error);
  return reply.output;
}
