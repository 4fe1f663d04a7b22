import { expect, test } from "vitest";
import type { HealthCheckFragment, ScheduleFragment } from "../api/generated.ts";
import { isOverdue, verdictOnCheck } from "./verdicts.ts";

const READ_AT = Date.parse("2027-01-15T08:10:00Z");

test.each([
  [null, 0, "plain", "Never checked"],
  ["2027-01-15T08:07:00Z", 0, "good", "Passing"],
  ["2027-01-15T08:09:00Z", 1, "bad", "1 failure in a row"],
  ["2027-01-15T08:06:59Z", 0, "warn", "Stale: was passing"],
  ["2027-01-15T08:06:59Z", 4, "warn", "Stale: was failing"],
  ["no time", 0, "warn", "Stale: was passing"],
])("a check at %s with %i failures is %s: %s", (checkedAt, failures, tone, verdict) => {
  expect(verdictOnCheck({ checkedAt, failures } as HealthCheckFragment, READ_AT)).toEqual([tone, verdict]);
});

test("a schedule is overdue only once the cron has had its turns", () => {
  const times = [null, "2027-01-16T02:30:00Z", "2027-01-15T08:09:00Z", "2027-01-15T08:06:00Z"];
  expect(times.map((nextAt) => isOverdue({ nextAt } as ScheduleFragment, READ_AT))).toEqual([
    false,
    false,
    false,
    true,
  ]);
});
