import { expect, test } from "vitest";
import { difference } from "./difference.ts";

const lines = (before, after) =>
  difference(before, after).map(
    ({ mark, path, value }) => `${mark} ${path.join(".")} ${JSON.stringify(value)}`,
  );

test("a change deep in a document is shown alone", () => {
  expect(lines({ a: { b: 1, c: [2] } }, { a: { b: "1", c: [2] } })).toEqual([
    "removed a.b 1",
    'added a.b "1"',
    "same a.c [2]",
  ]);
});

test("null, empty and absent are three things", () => {
  expect(lines({ a: null, b: {} }, { b: null, constructor: {} })).toEqual([
    "removed a null",
    "removed b {}",
    "added b null",
    "added constructor {}",
  ]);
});
