import { cpSync, existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { inject } from "vitest";
import { accountOf } from "./account.ts";
import { MNEMOSE, mnemose, readJson, scratch, start } from "./program.ts";

export type Dev = Awaited<ReturnType<typeof startDev>>;

/** Starts `mnemose dev` in `cwd`, and waits until it has verified its install. */
export async function startDev({ cwd = scratch(), port = 0, env = {}, flags = [] } = {}) {
  const dataDir = join(cwd, ".mnemose");
  const loginFile = join(dataDir, "dev.json");
  rmSync(loginFile, { force: true });
  const program = start(MNEMOSE, ["dev", "--port", String(port), ...flags], { cwd, env });
  while (!existsSync(loginFile)) {
    const ended = await Promise.race([program.ended, setTimeout(50)]);
    if (ended) throw new Error(`mnemose dev ended with ${ended.code}:\n${ended.stderr}`);
  }
  const login: { apiUrl: string; token: string; env: Record<string, string> } = readJson(loginFile);
  return {
    ...program,
    ...login,
    cwd,
    dataDir,
    account: accountOf(login.env),
    /** Runs another `mnemose` command against this local Cloudflare. */
    mnemose: (args: string[], extra = {}) => mnemose(args, { cwd, env: { ...login.env, ...extra } }),
    /** The report of the last such command. */
    report: () => readJson(cwd, "install-report.json"),
    graphql: (query: string, variables = {}) =>
      graphql(login.apiUrl, query, { variables, token: login.token }),
  };
}

/** Starts `mnemose dev` on a copy of an install that is made once a run, and so deploys nothing. */
export async function startInstalledDev({ cwd = scratch() } = {}) {
  const original = join(inject("sharedFolder"), "installed");
  if (!existsSync(original)) {
    const first = await startDev();
    await first.stop();
    renameSync(first.dataDir, original);
  }
  cpSync(original, join(cwd, ".mnemose"), { recursive: true });
  // The Workers know their address, so on any other port they are deployed again.
  const { port } = new URL(readJson(original, "install-report.json").apiUrl);
  return startDev({ cwd, port: Number(port) }).catch((error) => {
    if (!error.message.includes(`port ${port}`)) throw error;
    return startDev({ cwd });
  });
}

export async function graphql(
  origin: string,
  query: string,
  { variables = {}, token = "", headers = {} } = {},
) {
  const response = await fetch(`${origin}/graphql`, {
    method: "POST",
    headers: {
      "content-type": "application/json",
      ...(token && { authorization: `Bearer ${token}` }),
      ...headers,
    },
    body: JSON.stringify({ query, variables }),
  });
  return response.json();
}

export function failedChecks(report) {
  return report.checks.filter((check) => check.status !== "pass").map((check) => check.name);
}
