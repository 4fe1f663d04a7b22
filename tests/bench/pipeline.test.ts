// A ping from its request, through both queues, to the delivery of the event that says it is verified.

import { beforeAll, expect, test, vi } from "vitest";
import { type Cloud, startCloud } from "../support/cloud.ts";
import { gatewayAt } from "../support/gateway.ts";
import { compare } from "./figures.ts";
import { deployPeer, type Pipeline } from "./pipeline/peer.ts";
import { inTurns, median, percentile } from "./turns.ts";

const WARM_UP = 20;
const PINGS = 200;
const BURSTS = 3;
const BURST = { clients: 8, pingsEach: 6 };
const CLOSELY = { timeout: 120_000, interval: 5 };

type Side = "ours" | "bare" | "thorough";
type Sent = { id: string; at: number };

let cloud: Cloud;
let token: string;
let pipelines: Record<Side, Pipeline>;
const queueIds: Record<string, string> = {};

/** Each client sends its pings one after another. This ends once the last has left both queues. */
async function send({ origin, queues }: Pipeline, { clients, pingsEach } = { clients: 1, pingsEach: 1 }) {
  const sent: Sent[] = [];
  const logged = cloud.log().length;
  const client = async () => {
    for (let ping = 0; ping < pingsEach; ping++) {
      const at = Date.now();
      sent.push({ id: await gatewayAt(origin, token).requestPing(), at });
    }
  };
  await Promise.all(Array.from({ length: clients }, client));
  // The log tells when the work is nearly over, and takes nothing from the Workers as polling them would.
  const finished = () =>
    cloud
      .log()
      .slice(logged)
      .match(/"command\.finished"/g) ?? [];
  await vi.waitUntil(() => finished().length >= sent.length, CLOSELY);
  for (const queue of queues) {
    const metrics = () => cloud.account.call("GET", `queues/${queueIds[queue]}/metrics`);
    await vi.waitUntil(async () => (await metrics()).backlog_count === 0, CLOSELY);
  }
  return sent;
}

const inTurnsOnEach = (rounds: number, load?: typeof BURST) =>
  inTurns(rounds, {
    ours: () => send(pipelines.ours, load),
    bare: () => send(pipelines.bare, load),
    thorough: () => send(pipelines.thorough, load),
  });

/** The function gives the times that a ping's rows hold. The last is when the second queue's consumer had its event. */
async function timelines(side: Side) {
  const rows = await cloud.account.sql(
    pipelines[side].environment,
    `SELECT c.id, requested_at, started_at, finished_at, delivered_at
     FROM commands c JOIN events e ON e.tenant_id = c.tenant_id AND command_id = c.id
     WHERE state = 'VERIFIED' AND attempts = 1 AND delivered_at IS NOT NULL`,
  );
  const times = new Map<string, Record<string, number>>(rows.map(({ id, ...row }) => [id, row]));
  return ({ id }: Sent) => times.get(id) ?? expect.unreachable(`${side} has not verified ${id}`);
}

async function forEachSide<Result>(work: (side: Side) => Promise<Result>) {
  return { ours: await work("ours"), bare: await work("bare"), thorough: await work("thorough") };
}

/** Every row that a ping has left, but for the ids, digests and times that no two pings share. */
async function rowsOf(side: Side, id: string) {
  const rows: Record<string, unknown> = {};
  const keys = { commands: "id", receipts: "command_id", evidence: "command_id", events: "command_id" };
  for (const [table, key] of Object.entries(keys)) {
    const select = `SELECT * FROM ${table} WHERE ${key} = ?1 ORDER BY rowid`;
    rows[table] = await cloud.account.sql(pipelines[side].environment, select, [id]);
  }
  const blur = (key: string, value: unknown) => {
    if (typeof value === "number" && /^number$|(^|_)at$/.test(key)) return "a number";
    if (typeof value !== "string") return value;
    if (value.startsWith("{")) return JSON.parse(value, blur);
    return /^(recency|at)$/.test(key) ? "a time" : value.replace(/^[0-9a-f-]{36,64}$/, "an id");
  };
  return JSON.parse(JSON.stringify(rows), blur);
}

beforeAll(async () => {
  cloud = await startCloud();
  const { report, rootToken } = await cloud.must(["install", "--yes", "--env", "dev"]);
  token = rootToken;
  const { id: model } = await gatewayAt(report.apiUrl, token).ping();
  pipelines = {
    ours: {
      origin: report.apiUrl,
      environment: "dev",
      queues: ["mnemose-commands-dev", "mnemose-events-dev"],
    },
    bare: await deployPeer(cloud, "bare", { model, thorough: false }),
    thorough: await deployPeer(cloud, "thorough", { model, thorough: true }),
  };
  for (const { queue_name, queue_id } of await cloud.account.list("queues")) queueIds[queue_name] = queue_id;

  const warmUp = await inTurnsOnEach(WARM_UP);
  const { ours, bare, thorough } = await forEachSide((side) => rowsOf(side, warmUp[side].at(-1)[0].id));
  expect(ours.receipts).toHaveLength(5);
  expect({ bare, thorough }).toEqual({ bare: ours, thorough: ours });
});

test("one ping at a time", async () => {
  const sent = await inTurnsOnEach(PINGS);
  const pings = await forEachSide(async (side) => {
    const timeline = await timelines(side);
    return sent[side].flat().map((ping) => ({ sent_at: ping.at, ...timeline(ping) }));
  });
  const spans = (side: Side, from: string, to: string) => pings[side].map((ping) => ping[to] - ping[from]);
  console.table(
    await forEachSide(async (side) => ({
      "to the request": median(spans(side, "sent_at", "requested_at")),
      "to the start": median(spans(side, "requested_at", "started_at")),
      "to the verdict": median(spans(side, "started_at", "finished_at")),
      "to the event": median(spans(side, "finished_at", "delivered_at")),
    })),
  );

  const { ours, bare, thorough } = await forEachSide(async (side) => spans(side, "sent_at", "delivered_at"));
  const name = "request to verified";
  compare(`${name}, median`, { ours: median(ours), beside: median(bare), unit: "ms", atMost: 1.5 });
  const [p99, bareP99] = [ours, bare].map((times) => percentile(times, 0.99));
  compare(`${name}, p99`, { ours: p99, beside: bareP99, unit: "ms", reference: true });
  compare(`${name}, median, beside JavaScript that also reads and keeps evidence`, {
    ours: median(ours),
    beside: median(thorough),
    unit: "ms",
    reference: true,
  });
});

test("many pings at once", async () => {
  const sent = await inTurnsOnEach(BURSTS, BURST);
  const { ours, bare, thorough } = await forEachSide(async (side) => {
    const timeline = await timelines(side);
    const arrival = (ping: Sent) => timeline(ping).delivered_at;
    const span = (burst: Sent[]) => Math.max(...burst.map(arrival)) - Math.min(...burst.map(({ at }) => at));
    return median(sent[side].map((burst) => (1000 * burst.length) / span(burst)));
  });
  const [name, unit] = ["request to verified, throughput", "commands a second"];
  compare(name, { ours, beside: bare, unit, reference: true });
  compare(`${name}, beside JavaScript that also reads and keeps evidence`, {
    ours,
    beside: thorough,
    unit,
    reference: true,
  });
});
