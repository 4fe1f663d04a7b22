// A thousand changes, with the whole install killed twice while effects are in flight.

import { execFileSync } from "node:child_process";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { type Dev, startDev } from "../support/dev.ts";
import { gatewayAt } from "../support/gateway.ts";
import { freePort } from "../support/program.ts";
import { startService } from "../support/service.ts";

const COMMANDS = 1000;
const TARGETS = Array.from({ length: 200 }, (_, index) => `till-${index}`);
/** Requests pause while this many commands are unfinished, so that each kill finds some in every state. */
const UNDER_WAY = 120;
/** The effects that each kill cuts off. */
const IN_FLIGHT = 5;
/**
 * Each kill begins with one more command, put in at these places. It is declared idempotent, so it alone is
 * repeated, which shows that the service would notice a repeat.
 */
const KILL_AT = [250, 600];

const REQUESTS = Array.from({ length: COMMANDS }, (_, index) => index).flatMap((index) => [
  ...(KILL_AT.includes(index)
    ? [{ operation: "again", target: "spare", idempotencyKey: `kill-${index}` }]
    : []),
  { operation: "once", target: TARGETS[index % TARGETS.length], idempotencyKey: `charge-${index}` },
]);

let dev: Dev;
/** How often each command's effect has arrived. */
const effects = new Map<string, number>();
/** While a kill is being prepared: the effects that have happened and get no reply. */
let unanswered: string[] | undefined;

const sql = (text: string) => dev.account.sql("dev", text);

function charge({ method, url, json }) {
  const id = url.split("/").at(-1);
  if (method === "GET") return { charged: effects.has(id) };
  if (json.operation === "again" && !effects.has(id)) unanswered ??= [];
  effects.set(id, (effects.get(id) ?? 0) + 1);
  if (!unanswered) return {};
  unanswered.push(id);
}

function catalog(url: string) {
  const path = "/charges/{{ command.id }}";
  const operation = (name: string, targets: string[], idempotent: boolean) => ({
    name,
    risk: "mutating",
    targets,
    idempotent,
    timeout: "5s",
    http: {
      origin: "shop",
      run: { method: "POST", path, json: { operation: name } },
      verify: { path, expect: { json: { "/charged": true } } },
    },
  });
  return {
    origins: [{ name: "shop", url }],
    targets: [...TARGETS, "spare"].map((name) => ({ name, environment: "staging" })),
    operations: [operation("once", TARGETS, false), operation("again", ["spare"], true)],
  };
}

async function mutate(fields: string[]) {
  const documents = [];
  for (let start = 0; start < fields.length; start += 5)
    documents.push(fields.slice(start, start + 5).map((field, index) => `f${index}: ${field} { id }`));
  await Promise.all(documents.map((some) => gatewayAt(dev.apiUrl, dev.token).ask(`mutation { ${some} }`)));
}

let requested = 0;
let sweptAt = 0;

/** Does what people and the clock would, and tells whether all is over. A round that is cut off is made again. */
async function round() {
  const [{ open }] = await sql("SELECT count(*) AS open FROM commands WHERE finished_at IS NULL");
  if (open === 0 && requested === REQUESTS.length) return true;

  const next = open < UNDER_WAY ? REQUESTS.slice(requested, requested + 20) : [];
  await mutate(
    next.map((request) => `requestCommand(input: ${JSON.stringify(request).replace(/"(\w+)":/g, "$1:")})`),
  );
  requested += next.length;

  const { waiting, interrupted } = await gatewayAt(dev.apiUrl, dev.token).ask(`{
    waiting: commands(filter: { states: [AWAITING_APPROVAL] }, first: 100) { nodes { id gate { digest } } }
    interrupted: commands(filter: { states: [INTERRUPTED] }, first: 100) { nodes { id resolution { at } } }
  }`);
  await mutate([
    ...waiting.nodes.map(({ id, gate }) => `approveCommand(id: "${id}", digest: "${gate.digest}")`),
    ...interrupted.nodes
      .filter(({ resolution }) => !resolution)
      .map(({ id }) => `resolveCommand(id: "${id}")`),
  ]);
  if (Date.now() - sweptAt > 2000) {
    sweptAt = Date.now();
    await dev.account.call("POST", "/local/crons/mnemose-agent-dev");
  }
  if (next.length === 0) await setTimeout(150);
  return false;
}

/** The harness leads a process group, which holds workerd. None of them gets to tidy up. */
async function killEverything() {
  const processes = execFileSync("ps", ["-A", "-o", "pid=,ppid="], { encoding: "utf8" }).trim().split("\n");
  const [harness] = processes
    .map((line) => line.trim().split(/\s+/))
    .find(([, parent]) => +parent === dev.child.pid);
  process.kill(-harness, "SIGKILL");
  await dev.stop("SIGKILL");
}

test("1,000 commands across two kills each end once, and no effect is repeated", {
  timeout: 900_000,
}, async ({ annotate }) => {
  const port = await freePort();
  dev = await startDev({ port });
  await gatewayAt(dev.apiUrl, dev.token).apply(catalog((await startService(charge)).url));

  const cutOff: string[][] = [];
  for (let isOver = false; !isOver; ) {
    const working = round();
    let isRoundOver = false;
    const settled = working.catch(() => {}).then(() => (isRoundOver = true));
    while (!isRoundOver && !(unanswered?.length >= IN_FLIGHT)) await Promise.race([settled, setTimeout(10)]);
    if (unanswered?.length >= IN_FLIGHT) {
      await killEverything();
      await settled;
      cutOff.push(unanswered);
      unanswered = undefined;
      dev = await startDev({ cwd: dev.cwd, port });
    } else isOver = await working;
  }

  const all = await sql(`SELECT id, operation, state, attempts, version,
    (SELECT count(*) FROM receipts r WHERE r.tenant_id = c.tenant_id AND r.command_id = c.id AND command_version) AS receipts,
    (SELECT count(*) FROM events e WHERE e.tenant_id = c.tenant_id AND e.command_id = c.id AND kind = 'command.finished') AS ends
    FROM commands c WHERE operation <> 'system.ping'`);
  const once = all.filter(({ operation }) => operation === "once");
  const again = all.filter(({ operation }) => operation === "again");
  const inState = (wanted: string) => once.filter(({ state }) => state === wanted).map(({ id }) => id);
  const tally = Object.entries(Object.groupBy(once, ({ state }) => state)).map(
    ([state, some]) => `${some.length} ${state}`,
  );
  await annotate(`${tally.join(", ")}; ${cutOff.map(({ length }) => length).join(" and ")} effects cut off`);

  expect([once.length, cutOff.length]).toEqual([COMMANDS, 2]);
  expect(all.filter(({ ends, version, receipts }) => ends !== 1 || receipts !== version)).toEqual([]);
  const repeated = [...effects].filter(([, times]) => times > 1).map(([id]) => id);
  expect(repeated.sort()).toEqual(again.map(({ id }) => id).sort());
  expect(again.map(({ state }) => state)).toEqual(["VERIFIED", "VERIFIED"]);
  expect(once.filter(({ attempts }) => attempts !== 1)).toEqual([]);

  expect(inState("VERIFIED").filter((id) => !effects.has(id))).toEqual([]);
  expect(inState("INTERRUPTED")).toEqual(
    expect.arrayContaining(cutOff.flat().filter((id) => !repeated.includes(id))),
  );
  expect(inState("VERIFIED").length).toBeGreaterThan(COMMANDS * 0.95);
});
