import { appendFileSync } from "node:fs";
import type { Figure } from "../../scripts/commands/bench.ts";

type Bound = { atMost: number } | { atLeast: number } | { reference: true };

/** Hands `npm run bench` our measurement, and the other side's from the same run. A reference has no target. */
export function compare(name: string, sides: { ours: number; beside: number; unit: string } & Bound) {
  const { ours, beside, unit } = sides;
  const ratio = ours / beside;
  if (!Number.isFinite(ratio)) throw new Error(`${name} was not measured`);
  const figure: Figure = { name, ratio, ...verdict(ratio, sides), ours, beside, unit };
  const line = JSON.stringify(figure);
  if (process.env.MNEMOSE_FIGURES) appendFileSync(process.env.MNEMOSE_FIGURES, `${line}\n`);
  else console.log(line);
}

/** Hands it a measurement that has a limit, and no other side. */
export function figure(name: string, { value, limit, unit }: { value: number; limit: number; unit: string }) {
  compare(name, { ours: value, beside: limit, unit, atMost: 1 });
}

function verdict(ratio: number, bound: Bound): Pick<Figure, "target" | "bound" | "met"> {
  if ("atMost" in bound) return { target: bound.atMost, bound: "at most", met: ratio <= bound.atMost };
  if ("atLeast" in bound) return { target: bound.atLeast, bound: "at least", met: ratio >= bound.atLeast };
  return { target: null, bound: null, met: null };
}
