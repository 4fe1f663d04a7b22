// What a history ten times as long does to every list and search, and to `mnemose record verify`.

import { beforeAll, expect, test } from "vitest";
import { startCloud } from "../support/cloud.ts";
import { compare } from "./figures.ts";
import { type Case, casesFor } from "./scale/cases.ts";
import { type History, idOf, installWithHistory } from "./scale/history.ts";
import { writeRecord } from "./scale/record.ts";
import { inTurns, median } from "./turns.ts";

/** 0.01 tries this file out quickly. Its figures then mean nothing. */
const SHARE = Number(process.env.MNEMOSE_BENCH_SHARE ?? 1);
const LONG = 1_000_000 * SHARE;
const SHORT = LONG / 10;
const PAGE = Math.min(50, SHORT / 500);
const ROUNDS = SHARE < 1 ? 3 : 61;

const sizes = (long: number) =>
  `${long.toLocaleString("en")} receipts beside ${(long / 10).toLocaleString("en")}`;

let short: History;
let long: History;

beforeAll(async () => {
  const cloud = await startCloud();
  short = await installWithHistory(cloud, "short", SHORT);
  long = await installWithHistory(cloud, "long", LONG);
}, 600_000);

async function ask({ api }: History, { query, variables }: Case) {
  const started = performance.now();
  const { it } = await api.ask(query, variables);
  return { ms: performance.now() - started, items: [it.nodes ?? it].flat().length };
}

test("every list and search", async () => {
  const [ofShort, ofLong] = [await casesFor(short, PAGE), await casesFor(long, PAGE)];
  // Two isolates warm up apart, so both get through every case before any is timed.
  for (const [history, cases] of [
    [short, ofShort],
    [long, ofLong],
  ] as const)
    for (const each of cases) await ask(history, each);

  const results = [];
  for (const [index, { group, name, items }] of ofShort.entries()) {
    const sides = { short: () => ask(short, ofShort[index]), long: () => ask(long, ofLong[index]) };
    const warming = await inTurns(1, sides);
    const replies = await inTurns(ROUNDS, sides);
    for (const reply of [...replies.short, ...replies.long])
      expect.soft(reply.items, name).toBe(items ?? warming.short[0].items);
    const [ours, beside] = [replies.long, replies.short].map((side) => median(side.map(({ ms }) => ms)));
    results.push({ group, name, ours, beside, ratio: ours / beside });
  }

  const line = ({ name, ours, ratio }) => `${ratio.toFixed(2)}× ${ours.toFixed(1).padStart(6)} ms  ${name}`;
  console.log(results.map(line).join("\n"));
  for (const [group, all] of Map.groupBy(results, ({ group }) => group)) {
    const { ours, beside } = all.toSorted((a, b) => b.ratio - a.ratio)[0];
    compare(`${group}, worst of ${all.length}, ${sizes(LONG)}`, { ours, beside, unit: "ms", atMost: 1.3 });
  }
});

test("record verify", async () => {
  const { receipts } = await short.api.ask(
    `{ receipts(filter: { commandId: "${idOf(99)}" }) { nodes { body } } }`,
  );
  const bodies = receipts.nodes.map(({ body }) => body);
  const runs = await inTurns(1, {
    short: writeRecord(short.tenant, bodies, SHORT),
    long: writeRecord(short.tenant, bodies, LONG),
  });
  const sidesOf = (measure: keyof (typeof runs.long)[0]) => ({
    ours: median(runs.long.map((run) => run[measure])),
    beside: median(runs.short.map((run) => run[measure])),
  });
  compare(`record verify, time a receipt, ${sizes(LONG)}`, {
    ...sidesOf("microsecondsEach"),
    unit: "µs",
    atMost: 1.3,
  });
  compare(`record verify, peak memory, ${sizes(LONG)}`, { ...sidesOf("megabytes"), unit: "MB", atMost: 1.1 });
});
