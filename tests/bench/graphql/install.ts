// The data that every side serves: a real install, filled through its own API.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";

export const DIST = resolve(import.meta.dirname, "../../../dist");

/** One more than a page holds. */
const COMMANDS = 101;

/** Enough to keep each under the rate limit for one principal. */
const ADMINS = 16;

export interface Install {
  /** The harness's data directory, which no process is using any more. */
  cloudflare: string;
  tokens: string[];
  commandIds: string[];
}

export async function installIn(folder: string): Promise<Install> {
  const loginFile = join(folder, ".mnemose/dev.json");
  const dev = spawn(join(DIST, "bin/mnemose"), ["dev", "--port", "0"], {
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: folder },
    stdio: ["ignore", "ignore", "pipe"],
  });
  let said = "";
  dev.stderr.on("data", (text) => (said += text));
  const ended = once(dev, "close");
  try {
    while (!existsSync(loginFile)) {
      if (await Promise.race([ended, setTimeout(50)])) throw new Error(`mnemose dev ended:\n${said}`);
    }
    const filled = await fill(JSON.parse(readFileSync(loginFile, "utf8")));
    return { cloudflare: join(folder, ".mnemose/cloudflare"), ...filled };
  } finally {
    dev.kill();
    await ended;
  }
}

async function fill({ apiUrl, token }: { apiUrl: string; token: string }) {
  async function ask(query: string) {
    const response = await fetch(`${apiUrl}/graphql`, {
      method: "POST",
      headers: { "content-type": "application/json", authorization: `Bearer ${token}` },
      body: JSON.stringify({ query }),
    });
    const { data, errors } = await response.json();
    if (errors) throw new Error(`${query}: ${errors[0].message}`);
    return data;
  }

  const tokens: string[] = [];
  for (let number = 0; number < ADMINS; number++) {
    const create = `createToken(input: { name: "admin-${number}", role: ADMIN }) { secret }`;
    tokens.push((await ask(`mutation { ${create} }`)).createToken.secret);
  }
  const commandIds: string[] = [];
  for (let number = 0; number < COMMANDS; number++) {
    const input = `{ operation: "system.ping", input: { nonce: "${number}" }, reason: "Is the runner up?" }`;
    commandIds.push((await ask(`mutation { requestCommand(input: ${input}) { id } }`)).requestCommand.id);
  }

  const deadline = Date.now() + 180_000;
  const isDone = ({ state, events }) =>
    state === "VERIFIED" && events.nodes.every((event) => event.deliveredAt);
  const page = "{ commands(first: 100) { nodes { state events(first: 10) { nodes { deliveredAt } } } } }";
  while (!(await ask(page)).commands.nodes.every(isDone)) {
    if (Date.now() > deadline) throw new Error("the commands were not all verified");
    await setTimeout(250);
  }
  return { tokens, commandIds };
}
