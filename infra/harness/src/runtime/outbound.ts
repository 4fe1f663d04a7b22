import type { WorkerOptions } from "miniflare";
import { OUTBOUND } from "./worker-options.ts";

/** Takes a hostname as `URL` normalises it. Runs inside workerd, so it may refer to nothing else here. */
export function isLoopbackHostname(hostname: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|\[::1\])$/.test(hostname);
}

const SOURCE = `
const isLoopbackHostname = ${isLoopbackHostname};
export default {
  fetch(request, env) {
    const { hostname } = new URL(request.url);
    if (isLoopbackHostname(hostname)) return env.NETWORK.fetch(request);
    throw new Error("the local Cloudflare reaches only loopback, and refused a request to " + hostname);
  },
};`;

/**
 * The Worker that every other Worker's `fetch` goes through. It refuses by name, so that not even a DNS query
 * leaves the machine, and its own network can reach nothing but loopback addresses.
 */
export const outboundWorker: WorkerOptions = {
  config: {
    name: OUTBOUND,
    compatibilityDate: "2025-06-01",
    manifest: { mainModule: "outbound.js", modules: { "outbound.js": { type: "esm", contents: SOURCE } } },
    env: { NETWORK: { type: "network", allow: ["127.0.0.0/8", "::1/128"] } },
  },
};
