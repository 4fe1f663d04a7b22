import { z } from "zod";
import { type AccountState, scriptNamed } from "../account/model.ts";

export const WORKERS_SUBDOMAIN = "local";
export const WORKERS_DEV_SUFFIX = `.${WORKERS_SUBDOMAIN}.workers.dev`;

export const Hostname = z
  .string()
  .toLowerCase()
  .max(253)
  .regex(/^[\w-]{1,63}(\.[\w-]{1,63})+$/, "not a hostname");

export type Destination = { worker: string } | { status: number; message: string };

export function isWithin(hostname: string, zone: string): boolean {
  return hostname === zone || hostname.endsWith(`.${zone}`);
}

/** A route pattern may have a `*` only at the start of its host and at the end of its path. */
export function parsePattern(pattern: string): { host: string; path: string } | undefined {
  const [, host, path = "/"] = /^(?:https?:\/\/)?(\*?[\w.-]+)(\/[^*?#\s]*\*?)?$/.exec(pattern) ?? [];
  return host === undefined ? undefined : { host: host.toLowerCase(), path };
}

/** Decides, as Cloudflare's edge does, who answers a request for a path (with its query) at a hostname. */
export function destination(state: AccountState, hostname: string, path: string): Destination {
  if (hostname.endsWith(WORKERS_DEV_SUFFIX)) {
    const script = scriptNamed(state, hostname.slice(0, -WORKERS_DEV_SUFFIX.length));
    if (state.features.workersSubdomain && script?.subdomain.enabled) return { worker: script.name };
    return { status: 404, message: `error code: 1042\nNo Worker is published at ${hostname}.` };
  }

  const zone = longest(
    state.zones.filter(({ name }) => isWithin(hostname, name)),
    ({ name }) => name.length,
  );
  const domain = state.domains.find((domain) => domain.hostname === hostname);
  const records = zone?.records.filter(({ name }) => matchesHost(name, hostname)) ?? [];
  const exact = records.filter(({ name }) => name === hostname);
  if (!zone || !(domain || (exact.length > 0 ? exact : records).some(({ proxied }) => proxied))) {
    return { status: 530, message: `error code: 1016\n${hostname} has no proxied DNS record.` };
  }

  const matches = zone.routes.flatMap(({ pattern, script }) => {
    const parts = parsePattern(pattern);
    return parts && matchesHost(parts.host, hostname) && matchesPath(parts.path, path)
      ? [{ ...parts, script }]
      : [];
  });
  const exactHosts = matches.filter(({ host }) => host === hostname);
  const route = longest(
    exactHosts.length > 0 ? exactHosts : matches,
    ({ host, path }) => host.length + path.length,
  );
  const worker = route?.script ?? domain?.service;
  return worker
    ? { worker }
    : { status: 522, message: `error code: 522\nNo route leads from ${hostname} to a Worker.` };
}

function matchesHost(pattern: string, hostname: string): boolean {
  return pattern.startsWith("*") ? hostname.endsWith(pattern.slice(1)) : hostname === pattern;
}

function matchesPath(pattern: string, path: string): boolean {
  return pattern.endsWith("*") ? path.startsWith(pattern.slice(0, -1)) : path === pattern;
}

function longest<T>(items: T[], length: (item: T) => number): T | undefined {
  return items.toSorted((left, right) => length(right) - length(left))[0];
}
