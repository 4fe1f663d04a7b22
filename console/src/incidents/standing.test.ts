import { expect, test } from "vitest";
import type { IncidentRowFragment, IncidentState } from "../api/generated.ts";
import { byNeed, labelLine } from "./standing.ts";

const incident = (id: string, state: IncidentState, second: string) =>
  ({ id, state, openedAt: `2027-01-15T08:00:${second}Z` }) as IncidentRowFragment;

test("what needs a person comes first, then a proposal, and the oldest among equals", () => {
  const newestFirst = [
    incident("cooling", "COOLING_DOWN", "05"),
    incident("gathering", "GATHERING", "04"),
    incident("proposed", "PROPOSED", "03"),
    incident("stuck later", "NEEDS_PERSON", "02.5"),
    incident("stuck", "NEEDS_PERSON", "02"),
    incident("watching", "WATCHING", "01"),
  ];
  expect(byNeed(newestFirst).map(({ id }) => id)).toEqual([
    "stuck",
    "stuck later",
    "proposed",
    "watching",
    "gathering",
    "cooling",
  ]);
});

test("a label cannot pass for two, or turn its line around", () => {
  expect(labelLine({ alertname: "UnitDown", server: 'a" env="test', "x=1 y": "\u202e" })).toBe(
    'server="a\\" env=\\"test" "x=1 y"="\\u{202e}"',
  );
});
