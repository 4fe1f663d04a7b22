import { spawn } from "node:child_process";
import { once } from "node:events";
import { Failure } from "../bootstrap/failure.js";
import { interruptible } from "../bootstrap/signals.js";
import { perform } from "../steps/perform.ts";
import { elapsedSince, type Screen } from "../steps/progress.ts";
import type { Step } from "../steps/step.ts";

/** A test suite or a linter. */
export interface Check {
  name: string;
  needs: Step[];
  command: [program: string, ...args: string[]];
  env?: NodeJS.ProcessEnv;
  /** Why it cannot run on this machine. */
  obstacle?: string;
}

/** Runs the checks that are named, or all (`--except` those named), even after one fails, and ends with a summary. */
export async function runChecks(
  all: Check[],
  names: string[],
  screen: Screen = process.stderr,
): Promise<void> {
  const checks = choose(all, names);
  await perform(
    checks.flatMap((check) => (check.obstacle ? [] : check.needs)),
    screen,
  );

  const width = Math.max(...checks.map(({ name }) => name.length));
  const summary: string[] = [];
  const failed: string[] = [];
  await interruptible(async (stop) => {
    for (const check of checks) {
      if (stop.aborted) return;
      screen.write(`\n== ${check.name} ==\n`);
      // A suite that silently never runs in CI protects nothing.
      const { verdict, detail } = check.obstacle
        ? { verdict: process.env.CI === "true" ? "FAILED" : "NOT RUN", detail: check.obstacle }
        : await runOne(check, stop);
      summary.push(`  ${verdict.padEnd(7)}  ${check.name.padEnd(width)}  ${detail}\n`);
      if (verdict === "FAILED") failed.push(check.name);
    }
  });

  screen.write(`\nSummary\n${summary.join("")}`);
  if (failed.length === 0) return;
  throw new Failure(`${failed.length} of ${checks.length} failed: ${failed.join(", ")}`, {
    help: `to repeat only those, run \`npm run ${process.env.npm_lifecycle_event} -- ${failed.join(" ")}\``,
  });
}

function choose(all: Check[], args: string[]): Check[] {
  const except = args[0] === "--except";
  const names = args.slice(except ? 1 : 0);
  const known = all.map(({ name }) => name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new Failure(`nothing is named "${unknown}"`, { help: `choose from ${known.join(", ")}` });
  }
  return names.length === 0 ? all : all.filter(({ name }) => names.includes(name) !== except);
}

async function runOne({ command: [program, ...args], env }: Check, stop: AbortSignal) {
  const start = Date.now();
  const child = spawn(program, args, { stdio: "inherit", env: { ...process.env, ...env } });
  const forward = () => child.kill(stop.reason);
  stop.addEventListener("abort", forward);
  try {
    const [code] = await once(child, "exit");
    return { verdict: code === 0 ? "passed" : "FAILED", detail: elapsedSince(start) };
  } catch (error) {
    return { verdict: "FAILED", detail: (error as Error).message };
  } finally {
    stop.removeEventListener("abort", forward);
  }
}
