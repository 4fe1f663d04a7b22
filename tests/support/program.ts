import { spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { afterAll, inject, vi } from "vitest";

export const CHECKOUT = resolve(import.meta.dirname, "../..");
export const DIST = join(CHECKOUT, "dist");
export const MNEMOSE = join(DIST, "bin/mnemose");

export type Variables = Record<string, string | undefined>;
/** A `leader` gets a process group of its own, and a standard input that stays open while the tests live. */
export type Options = { cwd: string; env?: Variables; leader?: boolean; input?: string };

/** Spares each Node program, and above all wrangler, the compiling of its scripts. */
const NODE_COMPILE_CACHE = join(inject("sharedFolder"), "compiled");

const folders: string[] = [];
const running = new Set<ReturnType<typeof start>>();

afterAll(async () => {
  await Promise.all([...running].map((program) => program.stop()));
  for (const folder of folders) rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
});

/** A folder whose name needs quoting, so that every test also checks that paths are handled as text. */
export function scratch() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "mnemose it's #")));
  folders.push(folder);
  return folder;
}

/** Starts a program with an empty home and none of this machine's variables but PATH. */
export function start(program: string, args: string[], { cwd, env, leader = false, input }: Options) {
  const child = spawn(program, args, {
    cwd,
    env: { PATH: process.env.PATH, HOME: cwd, NODE_COMPILE_CACHE, ...env },
    stdio: [leader || input ? "pipe" : "ignore", "pipe", "pipe"],
    detached: leader,
  });
  if (input) child.stdin.end(input);
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
  const ended = once(child, "close").then(([code]) => ({ code: code as number | null, ...output }));
  const started = {
    child,
    output,
    ended,
    /** Waits until the program has written something that matches. */
    async said(stream: keyof typeof output, pattern: RegExp) {
      while (!pattern.test(output[stream])) {
        const early = await Promise.race([ended, setTimeout(20)]);
        if (early) throw new Error(`${program} ended with ${early.code}:\n${early.stderr}`);
      }
      return output[stream].match(pattern);
    },
    stop(signal: NodeJS.Signals = "SIGTERM") {
      child.kill(signal);
      return ended;
    },
  };
  running.add(started);
  return started;
}

/** Runs a program that has to succeed, and gives its standard output. */
export async function succeed(program: string, args: string[], options: Options) {
  const { code, stdout, stderr } = await start(program, args, options).ended;
  if (code !== 0) throw new Error(`${[program, ...args].join(" ")} ended with ${code}:\n${stdout}${stderr}`);
  return stdout;
}

export function mnemose(args: string[], options: Options) {
  return start(MNEMOSE, args, options).ended;
}

/** Runs `mnemose` on a pseudo-terminal, and types `input` when it asks for a secret. Its stdout is the screen. */
export function mnemoseInTerminal(args: string[], options: Options) {
  return start("python3", [join(import.meta.dirname, "terminal.py"), MNEMOSE, ...args], options).ended;
}

export function readJson(...path: string[]) {
  return JSON.parse(readFileSync(join(...path), "utf8"));
}

export async function occupyPort(port = 0) {
  const server = createServer().listen(port, "127.0.0.1");
  await once(server, "listening");
  return {
    port: (server.address() as AddressInfo).port,
    release: () => new Promise((done) => server.close(done)),
  };
}

/** It is below the range that the kernel hands out, so no other suite is given it meanwhile. */
export async function freePort(): Promise<number> {
  const { port, release } = await vi.waitFor(() => occupyPort(randomInt(20_000, 30_000)), 30_000);
  await release();
  return port;
}
