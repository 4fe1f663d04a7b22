import type { WorkerOptions } from "miniflare";
import { LOOPBACK } from "../loopback.ts";
import { OUTBOUND } from "./worker-options.ts";

/** Takes a hostname as `URL` normalises it. Runs inside workerd, so it may refer to nothing else here. */
export function isLoopbackHostname(hostname: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|\[::1\])$/.test(hostname);
}

/** The loopback port that answers for each hostname, or for every one below `*.NAME`. */
export type StandIns = Map<string, number>;

const source = (standIns: StandIns) => `
const isLoopbackHostname = ${isLoopbackHostname};
const standIns = new Map(${JSON.stringify([...standIns])});
export default {
  fetch(request, env) {
    const { host, hostname, pathname, search } = new URL(request.url);
    if (isLoopbackHostname(hostname)) return env.NETWORK.fetch(request);
    const patterns = hostname.split(".").map((_, index, labels) => ["*", ...labels.slice(index + 1)].join("."));
    const port = [hostname, ...patterns].map((pattern) => standIns.get(pattern)).find(Boolean);
    if (!port) throw new Error("the local Cloudflare reaches only loopback, and refused a request to " + hostname);
    const diverted = new Request("http://${LOOPBACK}:" + port + pathname + search, request);
    diverted.headers.set("X-Forwarded-Host", host);
    return env.NETWORK.fetch(diverted);
  },
};`;

/**
 * The Worker that every other Worker's `fetch` goes through. It refuses by name, so that not even a DNS query
 * leaves the machine, and its own network can reach nothing but loopback addresses.
 */
export function outboundWorker(standIns: StandIns = new Map()): WorkerOptions {
  const modules = { "outbound.js": { type: "esm" as const, contents: source(standIns) } };
  return {
    config: {
      name: OUTBOUND,
      compatibilityDate: "2025-06-01",
      manifest: { mainModule: "outbound.js", modules },
      env: { NETWORK: { type: "network", allow: ["127.0.0.0/8", "::1/128"] } },
    },
  };
}
