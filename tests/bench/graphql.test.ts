// The gateway beside GraphQL Yoga, and a fixed JavaScript handler as the floor.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { buildSchema, findBreakingChanges } from "graphql";
import { beforeAll, describe, expect, test } from "vitest";
import { CHECKOUT, scratch } from "../support/program.ts";
import { compare, figure } from "./figures.ts";
import { CASES, RECEIPTS } from "./graphql/cases.ts";
import { type Install, installIn } from "./graphql/install.ts";
import { ask, connect, load, requestsOf } from "./graphql/load.ts";
import { gatewayCode, peerCode, type Side, startWorkerd } from "./graphql/sides.ts";
import { inTurns, median } from "./turns.ts";

const WARM_UP_SECONDS = 3;
const TURN_SECONDS = 0.5;
const ROUNDS = 15;
const SIDES: Side[] = ["ours", "yoga", "floor"];

const code = { ours: gatewayCode(), yoga: peerCode("yoga"), floor: peerCode("floor") };
let install: Install;

const eachSide = <Sample>(measure: (side: Side) => Promise<Sample>) => ({
  ours: () => measure("ours"),
  yoga: () => measure("yoga"),
  floor: () => measure("floor"),
});

const withoutTimeOfWrite = (text: string) => text.replace(/"(at|updatedAt)":"[\dT:.-]+Z"/, '"$1":"…"');

beforeAll(async () => {
  install = await installIn(scratch());
});

describe("once warm", () => {
  let ports: Record<Side, number>;

  const askOnce = (side: Side, query: string) =>
    ask(ports[side], requestsOf({ operationName: "Once", query: `query Once ${query}` }, install)[0]);
  const countReceipts = async () => (await askOnce("ours", "{ record { receipts } }")).record.receipts;

  beforeAll(async () => {
    const workerd = await startWorkerd(install, code);
    ports = workerd.ports;
    return workerd.stop;
  });

  test("Yoga serves a true slice of the schema", async () => {
    const schemaIn = (path: string) => buildSchema(readFileSync(join(CHECKOUT, path), "utf8"));
    const slice = schemaIn("tests/bench/graphql/peers/slice.graphql");
    expect(findBreakingChanges(slice, schemaIn("schema.graphql"))).toEqual([]);

    const nested = `{ command(id: "${install.commandIds.at(-1)}") { ${RECEIPTS} } }`;
    const ours = await askOnce("ours", nested);
    expect(ours.command.receipts.nodes).not.toEqual([]);
    expect(await askOnce("yoga", nested)).toEqual(ours);
  });

  test.for(SIDES)("%s refuses an unknown token, and the refusal is not counted", async (side) => {
    const [request] = requestsOf(CASES.row, { ...install, tokens: [`mnm_${"0".repeat(64)}`] });
    await expect(ask(ports[side], request)).rejects.toThrow("cannot be counted");
  });

  test("every side's mutation writes the same flag and receipt", async () => {
    const setting = (enabled: boolean) =>
      requestsOf({ ...CASES.mutation, variables: () => ({ key: "checked", enabled }) }, install)[0];
    const { ours, yoga, floor } = await inTurns(
      1,
      eachSide(async (side) => {
        await ask(ports.ours, setting(false));
        await ask(ports[side], setting(true));
        const { featureFlags, receipts } = await askOnce(
          "ours",
          "{ featureFlags { nodes { key enabled } } receipts(first: 1) { nodes { kind summary body } } }",
        );
        const [receipt] = receipts.nodes;
        return { flags: featureFlags.nodes, ...receipt, body: withoutTimeOfWrite(receipt.body) };
      }),
    );
    expect(ours[0].flags).toContainEqual({ key: "checked", enabled: true });
    expect({ yoga, floor }).toEqual({ yoga: ours, floor: ours });
  });

  test.for(Object.values(CASES))("$title", async (work) => {
    const requests = requestsOf(work, install);
    const receiptsBefore = await countReceipts();
    const turn = (seconds: number) =>
      eachSide(async (side) => ({
        ...(await load(ports[side], requests, seconds)),
        reply: withoutTimeOfWrite(JSON.stringify(await ask(ports[side], requests[0]))),
      }));
    const warmUp = await inTurns(1, turn(WARM_UP_SECONDS));
    const turns = await inTurns(ROUNDS, turn(TURN_SECONDS));

    const all = [warmUp, turns].flatMap((samples) => Object.values(samples).flat());
    for (const { reply } of all) expect(reply).toBe(warmUp.ours[0].reply);
    const sent = all.reduce((sum, { count }) => sum + count + 1, 0);
    expect((await countReceipts()) - receiptsBefore).toBe(work === CASES.mutation ? sent : 0);
    for (const side of ["ours", "yoga"]) {
      const share = median(turns[side].map(({ ownShare }) => ownShare));
      expect(share, "the load generator must have time to spare").toBeLessThan(0.8);
    }

    const rate = (side: Side) => median(turns[side].map(({ perSecond }) => perSecond));
    const yoga = { beside: rate("yoga"), unit: "requests a second" };
    compare(`${work.title}, beside Yoga`, { ours: rate("ours"), ...yoga, atLeast: work.target });
    compare(`${work.title}, the floor beside Yoga`, { ours: rate("floor"), ...yoga, reference: true });
  });
});

test("the first request of a new isolate", async () => {
  const requests = requestsOf(CASES.row, install);
  const starts = await inTurns(
    ROUNDS,
    eachSide(async (side) => {
      const launched = performance.now();
      const { ports, stop } = await startWorkerd(install, { opener: code.floor, [side]: code[side] });
      const startUp = performance.now() - launched;
      try {
        // Another isolate opens the database, which would otherwise take most of the time.
        const expected = await ask(ports.opener, requests[0]);
        for (const request of requests.slice(1, 10)) await ask(ports.opener, request);

        const { send, close } = await connect(ports[side]);
        const sent = performance.now();
        const reply = await send(requests[0]).finally(close);
        const request = performance.now() - sent;
        expect(JSON.parse(String(reply)).data).toEqual(expected);
        return { request, startUp };
      } finally {
        await stop();
      }
    }),
  );

  // workerd loads a Worker before it listens, and the gateway does some of its work then. The floor has
  // next to nothing to load, so its start stands for workerd's own.
  const ownStart = median(starts.floor.map(({ startUp }) => startUp));
  const besideYoga = (side: Side, time: (start: (typeof starts.ours)[0]) => number) => ({
    ours: median(starts[side].map(time)),
    beside: median(starts.yoga.map(time)),
    unit: "ms",
  });
  const withLoading = ({ request, startUp }) => request + startUp - ownStart;
  const alone = ({ request }) => request;
  compare("first request with loading, beside Yoga", { ...besideYoga("ours", withLoading), atMost: 1.5 });
  compare("first request once loaded, beside Yoga", { ...besideYoga("ours", alone), reference: true });
  compare("first request once loaded, the floor beside Yoga", {
    ...besideYoga("floor", alone),
    reference: true,
  });
});

test("the gateway's size", () => {
  const value = gzipSync(Buffer.concat(Object.values(code.ours))).length / 1e6;
  figure("gateway, gzipped", { value, limit: 1, unit: "MB" });
});
