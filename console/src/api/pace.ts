/** How often something is read again, in milliseconds between requests. */
export interface Pace {
  fastest: number;
  slowest: number;
}

/** One command that has not finished. */
export const LIVE: Pace = { fastest: 700, slowest: 15_000 };
/** Lists of what waits or runs. */
export const STEADY: Pace = { fastest: 3_000, slowest: 60_000 };
/** What rarely changes. */
export const SLOW: Pace = { fastest: 60_000, slowest: 300_000 };

interface State {
  data: object | null | undefined;
  dataUpdatedAt: number;
  errorUpdatedAt: number;
}

const ABSENT_AFTER_MS = 300_000;

let touchedAt = Date.now();
for (const type of ["pointerdown", "pointermove", "keydown"]) {
  globalThis.addEventListener?.(type, () => {
    touchedAt = Date.now();
  });
}

// An answer that equals the last keeps its identity, so this tells how long nothing has changed.
const firstSeen = new WeakMap<object, number>();

/** Waits a quarter as long as things have been quiet, so an idle tab spends little of the day's requests. */
export function nextWait({ fastest, slowest }: Pace, { data, dataUpdatedAt, errorUpdatedAt }: State): number {
  if (!data || errorUpdatedAt > dataUpdatedAt) return slowest;
  // A busy install must not keep a screen that nobody is using at the fastest pace.
  if (dataUpdatedAt - touchedAt > ABSENT_AFTER_MS) return slowest;
  const since = firstSeen.get(data) ?? dataUpdatedAt;
  firstSeen.set(data, since);
  return Math.min(slowest, Math.max(fastest, (dataUpdatedAt - since) / 4));
}
