import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import Cloudflare from "cloudflare";
import { afterAll, afterEach, inject } from "vitest";

// biome-ignore lint/suspicious/noExplicitAny: the assertions say what shape a reply has
export type Json = any;

interface Ready {
  apiBaseUrl: string;
  accountId: string;
  apiToken: string;
  originResolver: string;
}

export interface Reply {
  status: number;
  code?: number;
  message?: string;
  result: Json;
  info: Json;
}

export const BUNDLE = join(inject("workspace"), "harness.mjs");

export function newFolder(): string {
  return mkdtempSync(join(inject("workspace"), "case-"));
}

const started: Harness[] = [];
afterAll(() => Promise.all(started.map((harness) => harness.stop())));
afterEach(({ task }) => {
  if (task.result?.state === "fail") for (const harness of started) console.error(harness.stderr());
});

/** A running harness process, and a client of its API. */
export class Harness {
  readonly process: ChildProcessWithoutNullStreams;
  readonly dataDir: string;
  readonly ready: Ready;
  readonly sdk: Cloudflare;
  readonly stderr: () => string;

  private constructor(
    process: ChildProcessWithoutNullStreams,
    dataDir: string,
    ready: Ready,
    stderr: () => string,
  ) {
    this.process = process;
    this.dataDir = dataDir;
    this.ready = ready;
    this.stderr = stderr;
    this.sdk = new Cloudflare({ baseURL: ready.apiBaseUrl, apiToken: ready.apiToken, maxRetries: 0 });
    started.push(this);
  }

  /** Rejects with the exit status and standard error if the harness does not become ready. */
  static async start(dataDir = newFolder(), ...args: string[]): Promise<Harness> {
    const child = spawn(process.execPath, [BUNDLE, "--data-dir", dataDir, ...args], { detached: true });
    const closed = once(child, "close");
    let stderr = "";
    child.stderr.on("data", (chunk) => {
      stderr += chunk;
    });
    for await (const line of createInterface(child.stdout))
      return new Harness(child, dataDir, JSON.parse(line), () => stderr);
    throw new Error(`exit ${(await closed)[0]}: ${stderr}`);
  }

  async stop(): Promise<void> {
    if (this.process.exitCode !== null || this.process.signalCode !== null) return;
    this.process.stdin.end();
    await once(this.process, "exit");
  }

  /** A path without a leading slash is within the account. */
  fetch(method: string, path: string, body?: unknown, token = this.ready.apiToken): Promise<Response> {
    const { apiBaseUrl, accountId } = this.ready;
    const base = path.startsWith("/local") ? new URL(apiBaseUrl).origin : apiBaseUrl;
    return fetch(path.startsWith("/") ? base + path : `${base}/accounts/${accountId}/${path}`, {
      method,
      headers: { Authorization: `Bearer ${token}` },
      body: body instanceof FormData || body instanceof Blob ? body : JSON.stringify(body),
    });
  }

  async call(...request: Parameters<Harness["fetch"]>): Promise<Reply> {
    const response = await this.fetch(...request);
    const body: Json = await response.json();
    return {
      status: response.status,
      ...body.errors?.[0],
      result: "success" in body ? body.result : body,
      info: body.result_info,
    };
  }

  /** The result of a call that has to succeed. */
  async must(...request: Parameters<Harness["fetch"]>): Promise<Json> {
    const { status, message, result } = await this.call(...request);
    if (status !== 200) throw new Error(`${request[0]} ${request[1]}: ${status} ${message}`);
    return result;
  }

  /** Deploys a Worker without wrangler, and returns its workers.dev origin. */
  async deploy(name: string, source: string, bindings: object[] = []): Promise<string> {
    await this.must("PUT", `workers/scripts/${name}`, workerForm(source, bindings));
    await this.must("POST", `workers/scripts/${name}/subdomain`, { enabled: true });
    return this.origin(`${name}.local.workers.dev`);
  }

  async origin(hostname: string): Promise<string> {
    return (await this.must("GET", `/local/origins/${hostname}`)).origin;
  }
}

export function workerForm(source: string, bindings: object[] = []): FormData {
  const form = new FormData();
  form.set(
    "metadata",
    JSON.stringify({ main_module: "index.js", compatibility_date: "2026-01-01", bindings }),
  );
  form.set("index.js", new Blob([source], { type: "application/javascript+module" }), "index.js");
  return form;
}

/** The source of a Worker that answers every request with the value of a JavaScript expression. */
export function answering(expression: string, otherHandlers = ""): string {
  return `export default { async fetch(request, env) { return new Response(${expression}); }, ${otherHandlers} };`;
}

export async function textAt(url: string, init?: RequestInit): Promise<string> {
  return (await fetch(url, init)).text();
}
