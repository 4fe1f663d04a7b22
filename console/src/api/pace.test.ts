import { expect, test } from "vitest";
import { LIVE, nextWait, SLOW, STEADY } from "./pace.ts";

const DAY_MS = 86_400_000;

function requestsInAQuietDay(pace) {
  const data = {};
  let requests = 0;
  for (let now = 1; now < DAY_MS; requests++) {
    now += nextWait(pace, { data, dataUpdatedAt: now, errorUpdatedAt: 0 });
  }
  return requests;
}

test.each([
  [LIVE, 5_800],
  [STEADY, 1_460],
  [SLOW, 300],
])("a quiet day at %o costs at most %i requests", (pace, most) => {
  expect(requestsInAQuietDay(pace)).toBeLessThanOrEqual(most);
});

test("a change quickens the pace again", () => {
  const state = { data: {}, dataUpdatedAt: 1, errorUpdatedAt: 0 };
  nextWait(STEADY, state);
  expect(nextWait(STEADY, { ...state, dataUpdatedAt: DAY_MS })).toBe(STEADY.slowest);
  expect(nextWait(STEADY, { ...state, dataUpdatedAt: DAY_MS, data: {} })).toBe(STEADY.fastest);
});

test("a gateway that fails is asked as seldom as may be", () => {
  expect(nextWait(LIVE, { data: {}, dataUpdatedAt: 1, errorUpdatedAt: 2 })).toBe(LIVE.slowest);
});

test("changes do not quicken a page that nobody has touched for a while", () => {
  const later = Date.now() + DAY_MS;
  expect(nextWait(STEADY, { data: {}, dataUpdatedAt: later, errorUpdatedAt: 0 })).toBe(STEADY.slowest);
});
