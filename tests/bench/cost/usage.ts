import type { Invocation } from "./meter.ts";

export type Usage = ReturnType<typeof usageOf>;

export const total = (
  invocations: readonly Invocation[],
  count: Exclude<keyof Invocation, "cause" | "sent">,
) => invocations.reduce((sum, invocation) => sum + invocation[count], 0);

/** In the terms of Cloudflare's bill. Queue and cron invocations count as requests do. */
export function usageOf(invocations: readonly Invocation[], databaseGrowth: number) {
  return {
    invocations: invocations.length,
    "D1 round trips": total(invocations, "roundTrips"),
    "D1 rows read": total(invocations, "rowsRead"),
    "D1 rows written": total(invocations, "rowsWritten"),
    // A message is written, read and deleted.
    "queue operations": invocations.flatMap(({ sent }) => sent).length + 2 * total(invocations, "received"),
    "KV reads": total(invocations, "kvReads"),
    "KV writes": total(invocations, "kvWrites"),
    "R2 reads": total(invocations, "r2Reads"),
    "R2 writes": total(invocations, "r2Writes"),
    "D1 bytes": databaseGrowth,
    "R2 bytes": total(invocations, "r2Bytes"),
    "CPU ms": total(invocations, "busyMs"),
  };
}

function combine(usages: Usage[], merge: (...amounts: number[]) => number): Usage {
  const merged = Object.keys(usages[0]).map((name) => [name, merge(...usages.map((usage) => usage[name]))]);
  return Object.fromEntries(merged);
}

export const times = (factor: number, usage: Usage) => combine([usage], (amount) => factor * amount);
export const sum = (...usages: Usage[]) => combine(usages, (...amounts) => amounts.reduce((a, b) => a + b));
/** For each resource, the most that any of them uses. */
export const dearest = (...usages: Usage[]) => combine(usages, Math.max);
