import type { WorkerOptions } from "miniflare";
import type { Binding } from "../account/bindings.ts";
import type { CodeStore } from "../account/code.ts";
import type { Program, Store } from "../account/model.ts";
import { LOOPBACK } from "../loopback.ts";
import type { NativeBindings } from "./native-bindings.ts";
import { kindOf } from "./stores.ts";

export type Env = NonNullable<WorkerOptions["config"]["env"]>;

/** No Worker can have this name, as Cloudflare allows no dot in one. */
export const OUTBOUND = "harness.outbound";

/** What Cloudflare assumes of an upload that names no date. */
const OLDEST_COMPATIBILITY_DATE = "2021-11-02";

/** What a Worker's bindings lead to. */
export interface Surroundings {
  code: CodeStore;
  native: NativeBindings;
  storeOf(binding: Binding): Store | undefined;
  isRunning(worker: string): boolean;
}

/** Translates an uploaded Worker into Miniflare's terms. */
export function workerOptions(name: string, program: Program, surroundings: Surroundings): WorkerOptions {
  const { code } = surroundings;
  const { assets } = program;
  const modules = program.modules.map(({ name, type, digest }) => [
    name,
    { type, contents: code.module(digest) },
  ]);
  return {
    config: {
      name,
      compatibilityDate: program.compatibility_date ?? OLDEST_COMPATIBILITY_DATE,
      compatibilityFlags: program.compatibility_flags,
      manifest: {
        mainModule: program.main_module,
        modulesRoot: `/${name}`,
        modules: Object.fromEntries(modules),
      },
      env: Object.fromEntries(
        program.bindings.map((binding) => [binding.name, translate(binding, surroundings)]),
      ),
      assets: assets && {
        directory: code.sitePath(assets.site),
        hasUserWorker: true,
        htmlHandling: assets.html_handling,
        notFoundHandling: assets.not_found_handling,
        runWorkerFirst: assets.run_worker_first,
      },
    },
    dev: {
      outboundService: { type: "worker", worker: OUTBOUND },
      // Miniflare's own routing would skip the Worker's static assets.
      unsafeDirectSockets: [{ host: LOOPBACK }],
    },
  };
}

export function storeBinding(store: Store): Env[string] {
  const type = kindOf(store);
  return type === "r2" ? { type, name: store } : { type, id: store };
}

function translate(binding: Binding, { native, storeOf, isRunning }: Surroundings): Env[string] {
  switch (binding.type) {
    case "plain_text":
    case "secret_text":
      return { type: "text", value: binding.text };
    case "json":
      return { type: "json", value: binding.json };
    case "assets":
      return { type: "assets" };
    case "queue":
      return native.producer(binding.queue_name, binding.delivery_delay);
    case "service":
      if (!isRunning(binding.service)) return native.gone(binding.type);
      return { type: "worker", worker: binding.service };
    case "d1":
    case "kv_namespace":
    case "r2_bucket": {
      const store = storeOf(binding);
      return store ? storeBinding(store) : native.gone(binding.type);
    }
  }
}
