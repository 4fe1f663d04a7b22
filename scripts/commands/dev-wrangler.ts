// The three Workers under plain `wrangler dev`, with no installer and no harness.

import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { Failure } from "../bootstrap/failure.js";
import { handOver } from "../bootstrap/signals.js";
import { consolePages } from "../build/console.ts";
import { SEED_SQL, seedSql } from "../build/host.ts";
import { bundles } from "../build/workers.ts";
import { npmProgram, WORKERS, workspaceVersion } from "../checkout.ts";
import { perform } from "../steps/perform.ts";
import type { Step } from "../steps/step.ts";
import { packages } from "../tools/packages.ts";

/** Keeps wrangler and Miniflare off the network. Hiding the banner is what skips the update check. */
export const QUIET_WRANGLER = {
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
  DO_NOT_TRACK: "1",
  WRANGLER_HIDE_BANNER: "true",
  WRANGLER_SEND_ERROR_REPORTS: "false",
  WRANGLER_SEND_METRICS: "false",
};

const LOOPBACK = "127.0.0.1";
const USAGE = "run `npm run dev:wrangler -- [--port 8787] [--persist-to .mnemose-wrangler]`";
const TOKEN_HELP = "delete it, and a new token will replace the old";
const KEY_HELP = "put the key back, or delete the file and set every secret again";

export async function devWrangler(args: string[]): Promise<never> {
  const { port, state } = readOptions(args);
  await requireFree(port);
  await mkdir(state, { recursive: true, mode: 0o700 });
  const root = await keptSecret(join(state, "root-token"), "mnm_", TOKEN_HELP);
  const probe = await keptSecret(join(state, "probe-token"), "mnm_", TOKEN_HELP);
  const key = await keptSecret(join(state, "install-key"), "", KEY_HELP);

  await perform([...bundles, consolePages, seed(state, [root, probe])]);

  console.error(`\nConsole and API  http://${LOOPBACK}:${port}\nRoot token       ${root}\n`);
  return handOver(
    npmProgram("wrangler"),
    [
      "dev",
      // The first config is the Worker that answers on the port.
      ...WORKERS.flatMap((worker) => ["--config", `wrangler/${worker}.json`]),
      ...["--local", "--persist-to", state, "--ip", LOOPBACK, "--port", String(port)],
    ],
    {
      ...QUIET_WRANGLER,
      // With wrangler's shared registry, two of these would deliver to each other's Workers.
      WRANGLER_REGISTRY_PATH: join(state, "registry"),
      // Each config names the key as a required secret, so wrangler takes it, and the variables, from here.
      CLOUDFLARE_LOAD_DEV_VARS_FROM_DOT_ENV: "true",
      MNEMOSE_KEY: key,
      MNEMOSE_CONSOLE_URL: `http://${LOOPBACK}:${port}`,
      MNEMOSE_ISSUER: `http://${LOOPBACK}:${port}`,
    },
  );
}

function seed(state: string, tokens: string[]): Step {
  return {
    title: "Migrate and seed",
    needs: [packages, seedSql],
    async perform({ run, scratch }) {
      const local = ["--config", "wrangler/gateway.json", "--local", "--persist-to", state];
      const wrangler = (...args: string[]) =>
        run(npmProgram("wrangler"), [...args, ...local], { env: QUIET_WRANGLER });
      await wrangler("d1", "migrations", "apply", "DB");

      const sqlFile = join(scratch, "seed.sql");
      const sql = await run(SEED_SQL, [], { input: `${tokens.join("\n")}\n` });
      await writeFile(sqlFile, `${sql}\nSELECT initialized_at FROM installation;\n`);
      const replies = JSON.parse(await wrangler("d1", "execute", "DB", "--json", "--file", sqlFile));

      const initializedAt = new Date(replies.at(-1).results[0].initialized_at);
      const keysFile = join(scratch, "keys.json");
      const keys = [
        { key: "system:initialized_at", value: initializedAt.toISOString() },
        { key: "system:version", value: workspaceVersion() },
        { key: "auth:trusted_audiences", value: "[]" },
      ];
      await writeFile(keysFile, JSON.stringify(keys));
      await wrangler("kv", "bulk", "put", keysFile, "--binding", "CONFIG");
    },
  };
}

function readOptions(args: string[]): { port: number; state: string } {
  const options = {
    port: { type: "string", default: "8787" },
    "persist-to": { type: "string", default: ".mnemose-wrangler" },
  } as const;
  try {
    const { values } = parseArgs({ args, options });
    const port = Number(values.port);
    if (!/^\d+$/.test(values.port) || port < 1 || port > 65_535) {
      throw new Error(`the port must be a number from 1 to 65535, not "${values.port}"`);
    }
    if (values["persist-to"] === "") throw new Error("--persist-to needs a folder");
    return { port, state: resolve(values["persist-to"]) };
  } catch (error) {
    throw new Failure((error as Error).message, { help: USAGE });
  }
}

/** wrangler would notice too, but only after the build. */
async function requireFree(port: number): Promise<void> {
  const server = createServer().listen(port, LOOPBACK);
  await once(server, "listening").catch((error) => {
    throw new Failure(`cannot use port ${port}: ${error.message}`, {
      help: "choose another with `npm run dev:wrangler -- --port N`",
    });
  });
  await once(server.close(), "close");
}

async function keptSecret(file: string, prefix: string, help: string): Promise<string> {
  if (!existsSync(file)) {
    await writeFile(file, `${prefix}${randomBytes(32).toString("hex")}\n`, { mode: 0o600, flag: "wx" });
  }
  const secret = (await readFile(file, "utf8")).trim();
  if (new RegExp(`^${prefix}[0-9a-f]{64}$`).test(secret)) return secret;
  throw new Failure(`${file} does not hold a ${prefix ? "token" : "key"}`, { help });
}
