import { expect, test } from "vitest";
import { factsOf, matches, slotsOf, verdictOn, watchedOf } from "./readings.ts";

const UNKNOWN = { system: null, fullestDisk: null, failedUnits: null, pendingUpdates: null };
const [NOW, HOUR] = [Date.parse("2030-01-10T00:00:00Z"), 3_600_000];
const serverOf = (name, groups, readings = []) => ({
  name,
  fleet: "main",
  environment: "test",
  groups,
  readings,
});

test("the fullest disk is by share, and numbers may come as text", () => {
  const disks = [
    { mount: "/", size_bytes: 1000, available_bytes: 500 },
    { mount: "/boot", size_bytes: "100", available_bytes: "5" },
    { mount: "/proc", size_bytes: 0, available_bytes: 0 },
  ];
  const system = { distribution: "Debian", version: 13 };
  expect(factsOf({ system, disks, failed_units: [], pending_updates: "0" })).toEqual({
    system: "Debian 13",
    fullestDisk: { mount: "/boot", percent: 95 },
    failedUnits: [],
    pendingUpdates: 0,
  });
});

test.each([[null], [""], [[]], [{}], [false], [-1], [[null, { size_bytes: 1 }]]])(
  "%j in any part of the facts is unknown, and not zero",
  (odd) => {
    expect(factsOf(odd)).toEqual(UNKNOWN);
    expect(factsOf({ system: odd, disks: odd, pending_updates: odd })).toEqual(UNKNOWN);
  },
);

test("an object where text is expected becomes text", () => {
  const odd = { toString: 1 };
  expect(factsOf({ system: { distribution: odd }, failed_units: [odd] })).toMatchObject({
    system: '{"toString":1}',
    failedUnits: ['{"toString":1}'],
  });
});

test.each([
  ["IN_SYNC", 24, { unpredicted: 0 }, "good", "In sync"],
  ["IN_SYNC", 25, { unpredicted: 0 }, "warn", "Stale: was in sync"],
  ["IN_SYNC", 0, { unpredicted: 2 }, "warn", "In sync, but 2 tasks unchecked"],
  ["DRIFTED", 0, { changed: 1 }, "bad", "Drifted: 1 task"],
  ["DRIFTED", 25, { changed: 1 }, "bad", "Stale: had drifted"],
  ["READ", 25, {}, "warn", "Stale"],
  ["UNKNOWN", 0, null, "warn", "Unknown"],
])("%s after %i hours with %j is %s: %s", (status, hours, data, ...verdict) => {
  const observedAt = new Date(NOW - hours * HOUR).toISOString();
  expect(verdictOn({ status, observedAt, data }, NOW)).toEqual(verdict);
});

test("an audit of one server shows which others within its targets have had none", () => {
  const reading = { operation: "web.configure", status: "IN_SYNC" };
  const servers = [serverOf("a", ["web"], [reading]), serverOf("b", ["web"]), serverOf("c", ["db"])];
  const operations = ["web.configure", "web.restart"].map((name) => ({
    name,
    targets: ["web"],
    ansible: {},
  }));
  expect(servers.map((server) => slotsOf(server, watchedOf(servers, operations)))).toEqual([
    [{ operation: "web.configure", isAudit: true, reading }],
    [{ operation: "web.configure", isAudit: true, reading: undefined }],
    [],
  ]);
});

test("a search needs every word, in any case", () => {
  const facts = { operation: "server.facts", status: "READ", data: { system: { distribution: "Debian" } } };
  const server = serverOf("web1", ["eu"], [facts, { operation: "web.configure", status: "DRIFTED" }]);
  const found = ["", " EU debian ", "drifted", "eu ubuntu"].map((search) => matches(server, search));
  expect(found).toEqual([true, true, true, false]);
});
