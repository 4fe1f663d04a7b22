import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { Failure } from "../bootstrap/failure.js";
import { interruptible } from "../bootstrap/signals.js";
import { dist } from "../build/dist.ts";
import { npmProgram, WORK_FOLDER } from "../checkout.ts";
import { perform } from "../steps/perform.ts";
import { ansible } from "../tools/ansible.ts";
import { packages } from "../tools/packages.ts";

/** What tests/bench/figures.ts writes. */
export interface Figure {
  name: string;
  /** `ours` over `beside`. */
  ratio: number;
  /** These three are null for a figure that is shown only for reference. */
  target: number | null;
  bound: "at most" | "at least" | null;
  met: boolean | null;
  ours: number;
  beside: number;
  unit: string;
}

/** Runs every file of tests/bench, or those named. A missed target is a figure like any other, and no failure. */
export async function bench(args: string[]): Promise<void> {
  const names = args.filter((arg) => arg !== "--json");
  const option = names.find((name) => name.startsWith("-"));
  if (option)
    throw new Failure(`the benchmark has no option ${option}`, { help: "its only option is --json" });
  const obstacle = await ansible.obstacle();
  if (obstacle) throw new Failure(`the benchmark cannot run: ${obstacle}`);
  await perform([packages, ansible, ...dist]);

  const { figures, isWhole } = await measure(names);
  console.log(args.includes("--json") ? JSON.stringify(figures, null, 2) : table(figures));
  if (!isWhole) throw new Failure("a measurement failed, so some figures are missing");
}

async function measure(names: string[]): Promise<{ figures: Figure[]; isWhole: boolean }> {
  const file = resolve(WORK_FOLDER, "figures.jsonl");
  await writeFile(file, "");
  const [code] = await interruptible((stop) => {
    // Standard output is kept for the figures.
    const vitest = spawn(npmProgram("vitest"), ["run", "--root", "tests", "--project", "bench", ...names], {
      stdio: ["ignore", process.stderr, process.stderr],
      env: { ...process.env, MNEMOSE_FIGURES: file },
    });
    stop.addEventListener("abort", () => vitest.kill(stop.reason));
    return once(vitest, "exit");
  });
  const lines = (await readFile(file, "utf8")).split("\n").filter(Boolean);
  return { figures: lines.map((line) => JSON.parse(line)), isWhole: code === 0 };
}

function table(figures: Figure[]): string {
  const width = Math.max(...figures.map(({ name }) => name.length));
  const round = (number: number) => number.toLocaleString("en", { maximumSignificantDigits: 3 });
  const row = ({ name, ratio, target, bound, met, ours, beside, unit }: Figure) =>
    [
      (met === null ? "" : met ? "met" : "MISSED").padEnd(6),
      name.padEnd(width),
      `${round(ratio)}×`.padStart(8),
      (bound ? `${bound} ${target}×` : "").padEnd(14),
      `${round(ours)} beside ${round(beside)} ${unit}`,
    ].join("  ");
  return figures.map(row).join("\n");
}
