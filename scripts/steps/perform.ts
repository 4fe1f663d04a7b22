import { setMaxListeners } from "node:events";
import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { run } from "../bootstrap/programs.js";
import { interruptible } from "../bootstrap/signals.js";
import { WORK_FOLDER } from "../checkout.ts";
import { acquireLock } from "./lock.ts";
import { elapsedSince, Progress, type Screen } from "./progress.ts";
import { digestInputs, isCurrent, stamp } from "./stamp.ts";
import type { Step, Workshop } from "./step.ts";

const SCRATCH = join(WORK_FOLDER, "scratch");

/** Brings `goals` up to date, running each step as soon as the steps it needs are done. */
export function perform(goals: Step[], screen: Screen = process.stderr): Promise<void> {
  return interruptible(async (stop) => {
    const unlock = await acquireLock(join(WORK_FOLDER, "lock"), stop, () =>
      screen.write("Waiting for another build in this checkout to finish...\n"),
    );
    try {
      const steps = plan(goals);
      if (steps.size > 0) await performAll(steps, stop, screen);
    } finally {
      await rm(SCRATCH, { recursive: true, force: true, maxRetries: 3 }).finally(unlock);
    }
  });
}

/** The steps that may have work to do, each after those that it needs. */
function plan(goals: Step[]): Set<Step> {
  const verdicts = new Map<Step, boolean>();
  const isStale = (step: Step): boolean => {
    const stale =
      verdicts.get(step) ??
      (step.product !== undefined && ((step.needs ?? []).some(isStale) || !isCurrent(step.product)));
    verdicts.set(step, stale);
    return stale;
  };

  const steps = new Set<Step>();
  const add = (step: Step): void => {
    if (step.product && !isStale(step)) return;
    step.needs?.forEach(add);
    steps.add(step);
  };
  goals.forEach(add);
  return steps;
}

async function performAll(steps: Set<Step>, interruption: AbortSignal, screen: Screen): Promise<void> {
  const start = Date.now();
  await mkdir(SCRATCH, { recursive: true });
  const firstFailure = new AbortController();
  const stop = AbortSignal.any([interruption, firstFailure.signal]);
  setMaxListeners(steps.size, stop);
  const progress = new Progress(steps.size, screen);

  const finished = new Map<Step, Promise<void>>();
  const performWhenReady = async (step: Step): Promise<void> => {
    await Promise.all((step.needs ?? []).map((need) => finished.get(need)));
    if (stop.aborted) return;
    const line = progress.begin(step.title);
    try {
      const outcome = await performOne(step, {
        run: (program, args, options) => run(program, args, { ...options, stop, onProgress: line.show }),
        scratch: await mkdtemp(resolve(SCRATCH, "step-")),
      });
      line.end(outcome);
    } catch (error) {
      line.end(stop.aborted ? "stopped" : "FAILED");
      firstFailure.abort(error);
    }
  };
  for (const step of steps) finished.set(step, performWhenReady(step));
  await Promise.all(finished.values());

  progress.close();
  stop.throwIfAborted();
  screen.write(`Set up in ${elapsedSince(start)}.\n`);
}

async function performOne(step: Step, workshop: Workshop): Promise<string> {
  const { product } = step;
  if (!product) return (await step.perform(workshop)) ?? "done";

  // The steps before this one may have produced just what they did last time.
  const inputDigest = digestInputs(product);
  if (isCurrent(product, inputDigest)) return "unchanged";
  const outcome = await step.perform(workshop);
  // If a file was edited meanwhile, nobody knows which of its versions went in.
  if (digestInputs(product) === inputDigest) stamp(product, inputDigest);
  return outcome ?? "done";
}
