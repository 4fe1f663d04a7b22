import { appendFileSync } from "node:fs";

/** Hands a measurement to `npm run bench`. It meets its target if it is no more than `limit`. */
export function figure(name: string, { value, limit, unit }: { value: number; limit: number; unit: string }) {
  if (!Number.isFinite(value)) throw new Error(`${name} was not measured`);
  const line = JSON.stringify({
    name,
    ratio: value / limit,
    target: 1,
    met: value <= limit,
    value,
    limit,
    unit,
  });
  if (process.env.MNEMOSE_FIGURES) appendFileSync(process.env.MNEMOSE_FIGURES, `${line}\n`);
  else console.log(line);
}
