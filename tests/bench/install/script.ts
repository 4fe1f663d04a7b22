import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { WORKERS } from "../../../scripts/checkout.ts";
import { QUIET_WRANGLER } from "../../../scripts/commands/dev-wrangler.ts";
import type { Cloud } from "../../support/cloud.ts";
import { writeFiles } from "../../support/files.ts";
import { DIST, scratch, succeed } from "../../support/program.ts";
import { gatewayOf, type Seed } from "./account.ts";

const RELEASE = join(DIST, "release");

/** Writes the files that the script's author would keep beside it, and gives a way to run it on this account. */
export async function scriptFor(cloud: Cloud, seed: Seed) {
  const origin = await gatewayOf(cloud);
  const cwd = scratch();
  writeFiles(cwd, {
    ...Object.fromEntries(WORKERS.map((worker) => [`${worker}.config.json`, configOf(worker, origin)])),
    "secrets.json": JSON.stringify({ MNEMOSE_KEY: randomBytes(32).toString("hex") }),
    "seed.sql": seed.sql,
    "settings.json": JSON.stringify(seed.settings),
  });
  const env = {
    ...cloud.variables,
    ...QUIET_WRANGLER,
    CI: "true",
    NO_COLOR: "1",
    WRANGLER_WRITE_LOGS: "false",
    NODE: join(DIST, "runtime/node"),
    WRANGLER: join(DIST, "runtime/node_modules/wrangler/wrangler-dist/cli.js"),
  };
  return (part: "install" | "deploy") =>
    succeed("bash", [join(import.meta.dirname, "script.sh"), part], { cwd, env });
}

/** The release's own config, for the environment `dev`. */
function configOf(worker: string, origin: string) {
  const text = readFileSync(join(RELEASE, `wrangler/${worker}.json`), "utf8");
  const variables = { MNEMOSE_ENV: "dev", MNEMOSE_EXECUTORS: "allowed" };
  const adapt = (key: string, value: unknown) => {
    if (typeof value !== "string") return value;
    if (value.startsWith("../")) return join(RELEASE, "wrangler", value);
    return variables[key] ?? value.replace(/-local$/, "-dev").replace("http://127.0.0.1:8787", origin);
  };
  return JSON.stringify(JSON.parse(text), adapt, 2);
}
