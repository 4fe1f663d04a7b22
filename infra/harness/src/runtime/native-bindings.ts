import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Callbacks } from "./callbacks.ts";
import type { Env } from "./worker-options.ts";

/**
 * A Miniflare plugin that hands workerd a binding, and any service behind it, exactly as given. It adds the
 * binding along with the services, because Miniflare rewrites those that come from `getBindings`.
 */
const PLUGIN = `
export const plugins = {
  native: {
    getBindings: () => [],
    getNodeBindings: () => ({}),
    getServices({ options, workerBindings }) {
      const ours = Object.entries(options.config.env ?? {}).filter(([, { type }]) => type === "unsafe:native");
      for (const [name, { dev }] of ours) workerBindings.push({ name, ...dev.options.binding });
      return ours.flatMap(([, { dev }]) => dev.options.service ?? []);
    },
  },
};`;

/** Bindings that Miniflare has no option for, written in workerd's own configuration. */
export class NativeBindings {
  readonly #plugin: string;
  readonly #callbacks: Callbacks;

  constructor(scratch: string, callbacks: Callbacks) {
    this.#plugin = join(scratch, "native-bindings.mjs");
    this.#callbacks = callbacks;
    writeFileSync(this.#plugin, PLUGIN);
  }

  /** Sends to the harness's broker. Miniflare's lives inside workerd, where every deploy would empty it. */
  producer(queue: string, delay?: number): Env[string] {
    const service = this.#callbacks.queueService(queue, delay);
    return this.#binding({ queue: { name: service.name } }, service);
  }

  /** Stands where a deleted resource was: the Worker still has the binding, and every use of it fails. */
  gone(type: "d1" | "kv_namespace" | "r2_bucket" | "service"): Env[string] {
    const failing = this.#callbacks.failingService();
    const service = { name: failing.name };
    const bindings = {
      d1: {
        wrapped: { moduleName: "cloudflare-internal:d1-api", innerBindings: [{ name: "fetcher", service }] },
      },
      kv_namespace: { kvNamespace: service },
      r2_bucket: { r2Bucket: service },
      service: { service },
    };
    return this.#binding(bindings[type], failing);
  }

  /** Goes around the router of the Worker's static assets, which does not pass queue events on. */
  handlersOf(worker: string): Env[string] {
    return this.#binding({ service: { name: `core:user:${worker}` } });
  }

  #binding(binding: object, service?: object): Env[string] {
    const plugin = { package: this.#plugin, name: "native" };
    return { type: "unsafe:native", dev: { plugin, options: { binding, service } } };
  }
}
