// `readAt` is when the page last asked. The time since then says nothing about the cron.

import type { HealthCheckFragment, ScheduleFragment } from "../api/generated.ts";
import type { Tone } from "../ui/Badge.tsx";
import { count } from "../ui/words.ts";

/** The cron comes every minute, and may miss one or two. */
const GRACE_MS = 180_000;

const isLongPast = (at: string, readAt: number) => !(readAt - Date.parse(at) <= GRACE_MS);

/** Only a fresh pass is good news. */
export function verdictOnCheck({ checkedAt, failures }: HealthCheckFragment, readAt: number): [Tone, string] {
  if (!checkedAt) return ["plain", "Never checked"];
  if (isLongPast(checkedAt, readAt)) return ["warn", `Stale: was ${failures > 0 ? "failing" : "passing"}`];
  return failures > 0 ? ["bad", `${count(failures, "failure")} in a row`] : ["good", "Passing"];
}

export const isOverdue = ({ nextAt }: ScheduleFragment, readAt: number) =>
  nextAt !== null && isLongPast(nextAt, readAt);
