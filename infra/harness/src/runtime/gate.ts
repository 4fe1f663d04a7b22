import { setTimeout as sleep } from "node:timers/promises";

/** Lets work through, except during maintenance: then new work is held, and work in flight may finish first. */
export class Gate {
  readonly #drainLimitMs: number;
  #inFlight = 0;
  #drained?: () => void;
  #maintenance?: Promise<void>;

  constructor(drainLimitMs: number) {
    this.#drainLimitMs = drainLimitMs;
  }

  /**
   * Runs `work` on what `usable` returns. While that is nothing, `maintain` runs first, alone, and once for
   * all the callers that are waiting.
   */
  async pass<R, T>(
    usable: () => R | undefined,
    maintain: () => Promise<void>,
    work: (resource: R) => Promise<T>,
  ): Promise<T> {
    for (;;) {
      while (this.#maintenance) await this.#maintenance;
      const resource = usable();
      if (resource !== undefined) return this.#track(() => work(resource));
      this.#maintenance = this.#drain()
        .then(maintain)
        .finally(() => {
          this.#maintenance = undefined;
        });
    }
  }

  async #track<T>(work: () => Promise<T>): Promise<T> {
    this.#inFlight++;
    try {
      return await work();
    } finally {
      if (--this.#inFlight === 0) this.#drained?.();
    }
  }

  async #drain(): Promise<void> {
    if (this.#inFlight === 0) return;
    const { promise, resolve } = Promise.withResolvers<void>();
    this.#drained = resolve;
    await Promise.race([promise, sleep(this.#drainLimitMs, undefined, { ref: false })]);
  }
}
