import { Cron } from "croner";
import type { Account } from "../account/account.ts";
import { describe, log } from "../log.ts";
import type { Runtime } from "../runtime/runtime.ts";

/** Cloudflare's dialect: five fields, UTC, and weekdays numbered from 1 for Sunday. */
const DIALECT = { mode: "5-part", utcOffset: 0, alternativeWeekdays: true } as const;

export function isValidCron(cron: string): boolean {
  if (cron.trim().split(/\s+/).length !== 5) return false;
  try {
    new Cron(cron, DIALECT);
    return true;
  } catch {
    return false;
  }
}

/** Fires the Workers' cron triggers, following the account as it changes. */
export class Crons {
  readonly #runtime: Pick<Runtime, "dispatch">;
  readonly #jobs = new Map<string, Cron>();

  constructor(account: Account, runtime: Pick<Runtime, "dispatch">) {
    this.#runtime = runtime;
    this.#follow(account);
    account.onChange(() => this.#follow(account));
  }

  /** Returns workerd's outcome, which is "ok" unless the handler failed. */
  async fire(worker: string, cron: string): Promise<string> {
    let outcome = "exception";
    try {
      outcome = await this.#runtime.dispatch(worker, "fireCron", { cron, scheduledTime: Date.now() });
      if (outcome !== "ok") log(`the cron "${cron}" of ${worker} ended with: ${outcome}`);
    } catch (error) {
      log(`the cron "${cron}" of ${worker} failed: ${describe(error)}`);
    }
    return outcome;
  }

  #follow({ state }: Account): void {
    const stale = new Map(this.#jobs);
    for (const { name, schedules } of state.scripts) {
      for (const { cron } of schedules) {
        const key = `${name} ${cron}`;
        if (!stale.delete(key))
          this.#jobs.set(key, new Cron(cron, DIALECT, () => void this.fire(name, cron)));
      }
    }
    for (const [key, job] of stale) {
      job.stop();
      this.#jobs.delete(key);
    }
  }
}
