// Where the gateway spends its time under one of the benchmark's loads, by V8's sampling profiler:
//
//     node tests/bench/graphql/profile.ts CASE

import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import type { Profiler, Runtime } from "node:inspector";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CASES, type Case } from "./cases.ts";
import { type Install, installIn } from "./install.ts";
import { load, requestsOf } from "./load.ts";
import { type Code, gatewayCode, startWorkerd } from "./sides.ts";

const LINES_SHOWN = 40;
const RUST_HASHES = /::h[0-9a-f]{16}|\[[0-9a-f]+\]/g;

export async function profile(install: Install, code: Code, work: Case, seconds: number) {
  const workerd = await startWorkerd(install, { profiled: code }, { inspect: true });
  try {
    const run = () => load(workerd.ports.profiled, requestsOf(work, install), seconds);
    await run();
    return await sample(new URL("/core:user:profiled", await workerd.inspector()), run);
  } finally {
    await workerd.stop();
  }
}

async function sample(inspector: URL, run: () => Promise<{ count: number }>) {
  const socket = new WebSocket(inspector);
  await once(socket, "open");
  let lastId = 0;
  async function call(method: string, params = {}) {
    socket.send(JSON.stringify({ id: ++lastId, method, params }));
    for (;;) {
      const { id, result, error } = JSON.parse((await once(socket, "message"))[0].data);
      if (error) throw new Error(`${method}: ${error.message}`);
      if (id === lastId) return result;
    }
  }
  await call("Profiler.enable");
  await call("Profiler.setSamplingInterval", { interval: 200 });
  await call("Profiler.start");
  const { count } = await run();
  const taken: Profiler.Profile = (await call("Profiler.stop")).profile;
  socket.close();
  return { taken, count };
}

function groupOf({ functionName, url }: Runtime.CallFrame): string {
  if (url.includes("wasm")) return `wasm: ${/(\w+)(\[\w+\])?::/.exec(functionName)?.[1] ?? "other"}`;
  if (url.includes("d1-api")) return "D1 client";
  if (url) return "JavaScript";
  return functionName.startsWith("(") ? functionName : "runtime calls";
}

export function summarize({ nodes, samples }: Profiler.Profile): string {
  const frames = new Map(nodes.map(({ id, callFrame }) => [id, callFrame]));
  const table = (title: string, nameOf: (frame: Runtime.CallFrame) => string) => {
    const rows = [...Map.groupBy(samples, (id) => nameOf(frames.get(id)))]
      .sort(([, one], [, other]) => other.length - one.length)
      .slice(0, LINES_SHOWN)
      .map(([name, hits]) => `${((100 * hits.length) / samples.length).toFixed(1).padStart(6)}%  ${name}`);
    return [title, ...rows].join("\n");
  };
  const functionOf = (frame: Runtime.CallFrame) =>
    `${frame.functionName.replace(RUST_HASHES, "").slice(0, 140) || "(anonymous)"}  [${groupOf(frame)}]`;
  return `${table("Self time by group", groupOf)}\n\n${table("Self time by function", functionOf)}`;
}

if (import.meta.main) {
  const work = CASES[process.argv[2]];
  if (!work) throw new Error(`name one of these cases: ${Object.keys(CASES).join(", ")}`);
  const folder = mkdtempSync(join(tmpdir(), "mnemose-profile-"));
  try {
    console.log(summarize((await profile(await installIn(folder), gatewayCode(), work, 6)).taken));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
