// The gateway and its two peers, as Workers of one workerd with the same data and settings.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { Miniflare, type WorkerOptions } from "miniflare";
import { boundStore } from "../../../infra/harness/src/account/bindings.ts";
import { type AccountState, liveVersion } from "../../../infra/harness/src/account/model.ts";
import { LOOPBACK } from "../../../infra/harness/src/loopback.ts";
import { type Env, storeBinding } from "../../../infra/harness/src/runtime/worker-options.ts";
import { DIST, type Install } from "./install.ts";

export type Side = "ours" | "yoga" | "floor";

/** A Worker's modules, by name. */
export type Code = Record<string, Uint8Array>;

export function gatewayCode(): Code {
  const read = (name: string) => [name, readFileSync(join(DIST, "release/workers/gateway/build", name))];
  return Object.fromEntries(["index.js", "index_bg.wasm"].map(read));
}

export function peerCode(side: "yoga" | "floor"): Code {
  const { outputFiles } = buildSync({
    entryPoints: [join(import.meta.dirname, `peers/${side}.ts`)],
    bundle: true,
    minify: true,
    format: "esm",
    conditions: ["workerd", "worker", "browser"],
    define: { "process.env.NODE_ENV": '"production"' },
    loader: { ".graphql": "text" },
    write: false,
  });
  return { "index.js": outputFiles[0].contents };
}

/** Each Worker gets a socket of its own, with no router or proxy in front of it. */
export async function startWorkerd<Name extends string>(
  { cloudflare }: Install,
  code: Record<Name, Code>,
  { inspect = false } = {},
) {
  const settings = installedSettings(cloudflare);
  const worker = ([name, files]: [string, Code]): WorkerOptions => ({
    config: { name, ...settings, manifest: manifestOf(name, files) },
    dev: { unsafeDirectSockets: [{ host: LOOPBACK }] },
  });
  const miniflare = new Miniflare({
    workers: Object.entries(code).map(worker),
    host: LOOPBACK,
    port: 0,
    inspectorPort: inspect ? 0 : undefined,
    resourcePersistencePath: join(cloudflare, "storage"),
    cf: false,
    enableDevRegistry: false,
    telemetry: { enabled: false },
    logRequests: false,
  });
  const ports = {} as Record<Name, number>;
  for (const name in code) ports[name] = Number((await miniflare.unsafeGetDirectURL(name)).port);
  return {
    ports,
    inspector: () => miniflare.getInspectorURL(),
    stop: () => miniflare.dispose(),
  };
}

function manifestOf(name: string, files: Code) {
  const modules = Object.entries(files).map(([file, contents]) => [
    file,
    { type: file.endsWith(".wasm") ? "wasm" : "esm", contents },
  ]);
  return { mainModule: "index.js", modulesRoot: `/${name}`, modules: Object.fromEntries(modules) };
}

/** The compatibility settings, variables and stores that the installer gave the gateway. */
function installedSettings(cloudflare: string) {
  const account: AccountState = JSON.parse(readFileSync(join(cloudflare, "account.json"), "utf8"));
  const gateway = liveVersion(account.scripts.find(({ name }) => name.includes("gateway")));
  const env: Env = {};
  for (const binding of gateway.bindings) {
    const store = boundStore(account, binding);
    if (store) env[binding.name] = storeBinding(store);
    else if ("text" in binding) env[binding.name] = { type: "text", value: binding.text };
  }
  return {
    compatibilityDate: gateway.compatibility_date,
    compatibilityFlags: gateway.compatibility_flags,
    env,
  };
}
