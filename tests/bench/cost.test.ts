// What a day costs on Cloudflare, from what each kind of invocation of the built Workers is seen to use.

import { beforeAll, expect, test, vi } from "vitest";
import { clientAt } from "../support/client.ts";
import type { Gateway } from "../support/gateway.ts";
import { type PlayedExecutor, playExecutor } from "../support/played-executor.ts";
import { type Invocation, installMetered } from "./cost/meter.ts";
import { ALLOWANCES, CPU_MS_PER_INVOCATION, DATABASE_BYTES, monthlyPrice } from "./cost/plans.ts";
import { dearest, sum, times, type Usage, usageOf } from "./cost/usage.ts";
import { compare, figure } from "./figures.ts";

const REPEATS = 40;
/** An executor is noted as present in every fourth of its waits. */
const WAITS = 8;
/** How often a client is taken to ask after each command. */
const LOOKS = 10;
/** Their five receipts each are more than four runs of the sealer take. */
const BACKLOG = 161;
const MINUTES = 24 * 60;

const AGENT = "mnemose-agent-dev";
const IDLE_EXECUTOR = "/executor?idle";
const REQUEST = "mutation ($input: RequestCommandInput!) { requestCommand(input: $input) { id } }";
const APPROVE = "mutation ($id: ID!, $digest: String!) { approveCommand(id: $id, digest: $digest) { id } }";
const LOOK = `query ($id: ID!) { command(id: $id) {
  id state operation input requestedBy { name role } finishedAt failure blockedBy
  gate { digest heldBecause preview { before after } approvals { by { name } at } }
} }`;
const CATALOG = {
  repository: { digest: "ab".repeat(32) },
  fleets: [{ name: "main" }],
  servers: Array.from({ length: 10 }, (_, n) => ({ name: `web${n}`, fleet: "main", groups: ["web"] })),
  operations: Array.from({ length: 10 }, (_, n) => ({
    name: `web.change${n}`,
    risk: "mutating",
    targets: ["web"],
    ansible: { playbook: `change${n}.yml`, verify: "unchanged" },
  })),
};
const DIFF = `--- /etc/motd\n+++ /etc/motd\n@@ -1 +1 @@\n-old\n+new\n`;
const CHANGED = { changed: 1, tasks: [{ name: "Write it", module: "copy", result: "changed", diff: DIFF }] };

let install: Awaited<ReturnType<typeof installMetered>>;
let admin: Gateway;
let agent: Gateway;
let executor: PlayedExecutor;
let executorToken: string;
let idling: Promise<number>;

/** For one of each. */
const costs: Record<string, Usage> = {};
const busyTimes = new Map<string, number[]>();
let taken = 0;
let databaseBytes = 0;

/** Makes one call, and gives its result with every invocation that it led to. Their times are kept under `name`. */
async function step<Result>(name: string, call: () => Promise<Result>) {
  const result = await call();
  const fresh = () => install.invocations().slice(taken).filter(isOwn);
  await vi.waitUntil(() => isOver(fresh()), { timeout: 60_000, interval: 2 });
  const invocations = fresh();
  taken = install.invocations().length;
  for (const { cause, received, busyMs, rowsRead } of invocations) {
    expect(rowsRead, `the meter has missed the queries of ${cause}`).toBeGreaterThan(0);
    const kind = received > 0 ? `${name}, on ${cause}` : name;
    busyTimes.set(kind, [...(busyTimes.get(kind) ?? []), busyMs]);
  }
  const before = databaseBytes;
  databaseBytes = Math.max(before, ...invocations.map((invocation) => invocation.databaseBytes));
  return { result, usage: usageOf(invocations, databaseBytes - before) };
}

/** A consumer may end before the invocation that woke it, so each queue's messages are matched by themselves. */
function isOver(seen: Invocation[]) {
  const sent = seen.flatMap((invocation) => invocation.sent);
  const consumed = seen.flatMap(({ cause, received }) => Array(received).fill(cause));
  return seen.some(({ received }) => received === 0) && sent.sort().join() === consumed.sort().join();
}

const isOwn = ({ cause }: Invocation) => cause !== IDLE_EXECUTOR;
const cron = (name: string) => step(name, () => install.cloud.account.call("POST", `/local/crons/${AGENT}`));
const look = (id: string) => step("a look at a command", () => agent.ask(LOOK, { id }));
const sql = (text: string) => install.cloud.account.sql("dev", text);

async function request(name: string, input: object) {
  const { result, usage } = await step(`the request of ${name}`, () => agent.ask(REQUEST, { input }));
  return { id: result.requestCommand.id as string, usage };
}

async function approve(name: string, id: string) {
  const { digest } = (await look(id)).result.command.gate;
  return (await step(`the approval of ${name}`, () => admin.ask(APPROVE, { id, digest }))).usage;
}

async function callAs(token: string, path: string, call: "wait" | "leave") {
  const response = await fetch(install.apiUrl + path, {
    method: "POST",
    headers: { "content-type": "application/json", authorization: `Bearer ${token}` },
    body: JSON.stringify({ format: 1, call }),
  });
  return response.json();
}

/** The executor hears of a job and claims it. Each phase then has one heartbeat and its report. */
async function play(...outcomes: object[]) {
  const heard = await step("an executor's wait, with work", () => callAs(executorToken, "/executor", "wait"));
  expect(heard.result).toBe("work");
  const usages = [heard.usage, (await step("an executor's claim", executor.claim)).usage];
  for (const [phase, web1] of outcomes.entries()) {
    // A later phase came with the answer to the report, so this makes no request.
    if (phase > 0) await executor.claim();
    usages.push((await step("an executor's heartbeat", () => executor.heartbeat("TASK [Write it]\n"))).usage);
    usages.push((await step("an executor's report", () => executor.report({ web1 }))).usage);
  }
  return sum(...usages);
}

const COMMANDS: Record<string, (turn: number) => Promise<{ id: string; usage: Usage }>> = {
  "a read": (turn) => request("a read", { operation: "system.ping", input: { nonce: `turn-${turn}` } }),
  async "a change"(turn) {
    const input = { key: "measured", enabled: turn % 2 === 0 };
    const { id, usage } = await request("a change", { operation: "flag.set", input });
    return { id, usage: sum(usage, await approve("a change", id)) };
  },
  async "a playbook"() {
    const { id, usage } = await request("a playbook", { operation: "web.change1", target: "web1" });
    return {
      id,
      usage: sum(usage, await play(CHANGED), await approve("a playbook", id), await play(CHANGED, {})),
    };
  },
};

async function sealAll() {
  const usages: Usage[] = [];
  while ((await sql("SELECT 1 FROM unsealed")).length > 0)
    usages.push((await cron("the cron, with a backlog")).usage);
  return usages;
}

beforeAll(async () => {
  install = await installMetered();
  const { account } = install.cloud;
  const { schedules } = await account.call("GET", `workers/scripts/${AGENT}/schedules`);
  expect(schedules).toMatchObject([{ cron: "* * * * *" }]);
  // From here on it fires when it is told to.
  await account.call("PUT", `workers/scripts/${AGENT}/schedules`, [{ cron: "0 0 29 2 *" }]);

  const root = clientAt(install.apiUrl, install.rootToken);
  admin = root.api;
  await admin.apply(CATALOG);
  agent = (await root.newMember("agent", "agent")).api;
  executorToken = (await root.newMember("busy", "executor")).issued.token;
  executor = await playExecutor(install.apiUrl, executorToken);

  // In a tenant where nothing happens, so that it can wait while the rest is measured.
  const { token } = (await (await root.newTenant("quiet")).newMember("idle", "executor")).issued;
  await playExecutor(install.apiUrl, token);
  // So that the first of its waits notes it again.
  await callAs(token, IDLE_EXECUTOR, "leave");
  idling = (async () => {
    const began = Date.now();
    for (let wait = 0; wait < WAITS; wait++)
      expect(await callAs(token, IDLE_EXECUTOR, "wait")).toBe("nothing");
    return (Date.now() - began) / WAITS;
  })();

  // A cron's line in the log comes after those of all that went before it.
  const began = Date.now();
  await account.call("POST", `/local/crons/${AGENT}`);
  const isLatest = (last: Invocation) => last.cause === "cron" && last.began >= began;
  await vi.waitUntil(() => install.invocations().some(isLatest), 60_000);
  taken = install.invocations().length;
  await sealAll();
  await cron("the idle cron");
});

test.each(Object.keys(COMMANDS))("%s", async (name) => {
  const [usages, looks]: Usage[][] = [[], []];
  for (let turn = 0; turn < REPEATS; turn++) {
    const { id, usage } = await COMMANDS[name](turn);
    const seen = await look(id);
    expect(seen.result.command.state).toBe("VERIFIED");
    usages.push(usage);
    looks.push(seen.usage);
  }
  costs[name] = times(1 / REPEATS, sum(...usages));
  costs[`a look at ${name}`] = times(1 / REPEATS, sum(...looks));
  costs[`sealing ${name} among many`] = times(1 / REPEATS, sum(...(await sealAll())));
});

test("the cron", async () => {
  const [sealing, idle]: Usage[][] = [[], []];
  for (let turn = 0; turn < REPEATS; turn++) {
    await COMMANDS["a read"](turn);
    sealing.push((await cron("the cron, with a command to seal")).usage);
    idle.push((await cron("the idle cron")).usage);
  }
  costs["the sealing cron"] = times(1 / REPEATS, sum(...sealing));
  costs["the idle cron"] = times(1 / REPEATS, sum(...idle));
  expect([costs["the sealing cron"]["R2 writes"], costs["the idle cron"]["R2 writes"]]).toEqual([1, 0]);
});

test("the cron, with more to seal than a run takes", async () => {
  for (let turn = 0; turn < BACKLOG; turn++) await COMMANDS["a read"](turn);
  for (let run = 0; run < 4; run++) await cron("the cron, sealing all that it may");
  expect(await sealAll()).not.toEqual([]);
});

test("a day", async () => {
  const waitsADay = (MINUTES * 60_000) / (await idling);
  const idleWaits = () => install.invocations().filter((invocation) => !isOwn(invocation));
  await expect.poll(() => idleWaits().length).toBeGreaterThan(WAITS);
  const waits = idleWaits().slice(1);
  costs["an idle wait"] = times(1 / WAITS, usageOf(waits, 0));
  busyTimes.set(
    "an executor's idle wait",
    waits.map(({ busyMs }) => busyMs),
  );

  const command = dearest(
    ...Object.keys(COMMANDS).map((name) =>
      sum(costs[name], times(LOOKS, costs[`a look at ${name}`]), costs[`sealing ${name} among many`]),
    ),
  );
  const day = (commands: number) => {
    // A command's request and its run may fall in different minutes.
    const sealing = Math.min(MINUTES, 2 * commands);
    return sum(
      times(MINUTES - sealing, costs["the idle cron"]),
      times(sealing, costs["the sealing cron"]),
      times(waitsADay, costs["an idle wait"]),
      times(commands, command),
    );
  };
  const days = { idle: day(0), "100 commands": day(100), "10,000 commands": day(10_000) };
  show({ ...costs, "a day with no executor": times(MINUTES, costs["the idle cron"]), ...days });

  for (const [resource, { free }] of Object.entries(ALLOWANCES)) {
    for (const load of ["idle", "100 commands"])
      figure(`${load}, ${resource}`, { value: days[load][resource], limit: free, unit: "a day" });
    const ours = days["10,000 commands"][resource];
    compare(`10,000 commands, ${resource}`, { ours, beside: free, unit: "a day", reference: true });
  }

  let fitting = 0;
  const fits = (usage: Usage) => Object.entries(ALLOWANCES).every(([name, { free }]) => usage[name] <= free);
  while (fits(day(fitting + 1))) fitting++;
  const reference = (name: string, ours: number, beside: number, unit: string) =>
    compare(name, { ours, beside, unit, reference: true });
  reference("commands that fit the free plan", fitting, 100, "a day");
  const [price, idlePrice] = [days["10,000 commands"], days.idle].map(monthlyPrice);
  reference("10,000 commands, paid plan, beside an idle install", price, idlePrice, "dollars a month");
  const lasts = (bytes: number, usage: Usage) => bytes / usage["D1 bytes"];
  reference(
    "100 commands, a free database lasts",
    lasts(DATABASE_BYTES.free, days["100 commands"]),
    365,
    "days",
  );
  reference(
    "10,000 commands, a paid database lasts",
    lasts(DATABASE_BYTES.paid, days["10,000 commands"]),
    365,
    "days",
  );

  for (const cause of ["commands", "cron"]) {
    const { busyMs } = install.invocations().find((invocation) => invocation.cause === cause);
    busyTimes.set(`a new isolate's first, on ${cause}`, [busyMs]);
  }
  for (const [kind, samples] of busyTimes) {
    // workerd's clock ticks in whole milliseconds, which only a mean evens out.
    const value = samples.reduce((a, b) => a + b) / samples.length;
    figure(`estimated CPU, ${kind}`, { value, limit: CPU_MS_PER_INVOCATION, unit: "ms" });
  }
});

function show(usages: Record<string, Usage>) {
  const rounded = (usage: Usage) =>
    Object.fromEntries(Object.entries(usage).map(([name, amount]) => [name, Math.round(amount * 10) / 10]));
  console.table(Object.fromEntries(Object.entries(usages).map(([name, usage]) => [name, rounded(usage)])));
}
