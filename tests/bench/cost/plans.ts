// Cloudflare's allowances and prices, from developers.cloudflare.com/workers/platform/pricing.

const MONTH = 30;
const SUBSCRIPTION = 5;

export const CPU_MS_PER_INVOCATION = 10;
export const DATABASE_BYTES = { free: 500e6, paid: 10e9 };

/** `free` is for a day, `included` is for a month of the paid plan, and `price` is in dollars a million. */
export const ALLOWANCES = {
  invocations: { free: 100_000, included: 10e6, price: 0.3 },
  "D1 rows read": { free: 5e6, included: 25e9, price: 0.001 },
  "D1 rows written": { free: 100_000, included: 50e6, price: 1 },
  "queue operations": { free: 10_000, included: 1e6, price: 0.4 },
  "KV reads": { free: 100_000, included: 10e6, price: 0.5 },
  "KV writes": { free: 1000, included: 1e6, price: 5 },
  "R2 reads": { free: 10e6 / MONTH, included: 10e6, price: 0.36 },
  "R2 writes": { free: 1e6 / MONTH, included: 1e6, price: 4.5 },
};

const CPU_MS = { included: 30e6, price: 0.02 };

/** In dollars, for a month of such days, without storage. */
export function monthlyPrice(day: Record<keyof typeof ALLOWANCES | "CPU ms", number>): number {
  return Object.entries({ ...ALLOWANCES, "CPU ms": CPU_MS }).reduce(
    (sum, [name, { included, price }]) => sum + (Math.max(0, day[name] * MONTH - included) * price) / 1e6,
    SUBSCRIPTION,
  );
}
