// examples/monitoring, as a user would set it up. Only its addresses and its times are changed.

import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { MONITORING } from "../../scripts/tools/guest.ts";
import { type Files, writeFiles } from "../support/files.ts";
import type { Guest } from "../support/guest.ts";
import { CHECKOUT } from "../support/program.ts";

const EXAMPLE = join(CHECKOUT, "examples/monitoring");

function exampleFiles(pattern: string, changes: Record<string, string>): Files {
  const paths = globSync(pattern, { cwd: EXAMPLE });
  const files = Object.fromEntries(paths.map((path) => [path, readFileSync(join(EXAMPLE, path), "utf8")]));
  for (const [old, changed] of Object.entries(changes)) {
    const path = paths.find((path) => files[path].includes(old));
    if (!path) throw new Error(`examples/monitoring no longer says "${old}"`);
    files[path] = files[path].replace(old, changed);
  }
  return files;
}

export const declarations = (shopUrl: string) =>
  exampleFiles("*/*.yaml", { "https://shop.example.com": shopUrl, "coolDown: 15m": "coolDown: 0s" });

/** Starts Prometheus, Alertmanager and the node exporter in the guest, and gives what stops them. */
export async function startMonitoring(guest: Guest, url: string, token: string) {
  await guest.admit(Number(new URL(url).port));
  writeFiles(guest.path("/"), {
    ...exampleFiles("etc/*/*", {
      "https://mnemose.example.com": url,
      "scrape_interval: 15s": "scrape_interval: 1s",
      "evaluation_interval: 15s": "evaluation_interval: 1s",
      "for: 1m": "for: 0s",
      "group_wait: 10s": "group_wait: 0s",
      "group_interval: 30s": "group_interval: 1s",
    }),
    "etc/prometheus/mnemose.token": `${token}\n`,
  });
  await guest.run("systemctl", "unmask", ...MONITORING);
  await guest.run("systemctl", "start", ...MONITORING);
  return () => guest.run("systemctl", "stop", ...MONITORING);
}
