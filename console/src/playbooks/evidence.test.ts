import { expect, test } from "vitest";
import { reportOf } from "./evidence.ts";

const EXITED = { kind: "exited", code: 0, error: null };
const documentOf = (servers, ending: object = EXITED) => ({
  format: 1,
  report: { ending, servers, log: "" },
});
const changing = (diff) => ({
  status: "ok",
  changed: 1,
  tasks: [{ name: "Write", result: "changed", diff }],
});

test("only identical servers are folded, and those in trouble come first", () => {
  const servers = { a: { status: "ok" }, b: changing("+1"), c: changing("+2"), d: changing("+1") };
  const { groups } = reportOf(documentOf({ ...servers, e: { status: "unreachable" } }), [..."abcde"]);
  expect(groups.map(({ servers }) => servers.join(""))).toEqual(["e", "bd", "c", "a"]);
});

test("a server that was not heard from is shown, and so is one that was not asked for", () => {
  const { groups } = reportOf(documentOf({ a: { status: "ok" }, localhost: { status: "ok" } }), [
    "a",
    "constructor",
  ]);
  expect(groups).toMatchObject([
    { servers: ["constructor"], status: "silent" },
    { servers: ["a"], isBystander: false },
    { servers: ["localhost"], isBystander: true },
  ]);
});

test.each([
  [EXITED, ""],
  [{ ...EXITED, code: 4 }, "Ansible exited with status 4"],
  [{ ...EXITED, code: 1, error: "no such role" }, "Ansible stopped: no such role"],
  [{ kind: "not-started", cause: "the digest differs" }, "it did not start: the digest differs"],
  [{ kind: "cut-short", cause: "it was cancelled" }, "it was cut short: it was cancelled"],
])("the ending %j is told as %j", (ending, trouble) => {
  expect(reportOf(documentOf({ a: { status: "ok" } }, ending), ["a"]).trouble).toBe(trouble);
});

test.each([null, { format: 1, exchanges: [] }, { ...documentOf({}), format: 2 }])(
  "%j is no report",
  (document) => {
    expect(reportOf(document, ["a"])).toBeNull();
  },
);
