// Appended to a built Worker, this logs what each invocation has used. The block keeps its names from the bundle's.

import MeteredEntrypoint from "./index.js";

{
  const COUNTERS = {
    D1Database: {
      batch(used, { value: results }) {
        used.roundTrips++;
        for (const { meta } of results) {
          used.rowsRead += meta.rows_read;
          used.rowsWritten += meta.rows_written;
          used.databaseBytes = meta.size_after;
        }
      },
    },
    WorkerQueue: {
      send: (used, { name }) => used.sent.push(name.toLowerCase()),
      sendBatch: (used, { name, args }) => used.sent.push(...args[0].map(() => name.toLowerCase())),
    },
    KvNamespace: { get: (used) => used.kvReads++, put: (used) => used.kvWrites++ },
    R2Bucket: {
      get: (used) => used.r2Reads++,
      put(used, { value: object }) {
        used.r2Writes++;
        used.r2Bytes += object.size;
      },
    },
    GetResult: {},
  };

  /** The invocation that began or resumed last, which is the one that can be setting a timer. */
  let running;

  class Invocation {
    used = {
      began: Date.now(),
      busyMs: 0,
      roundTrips: 0,
      rowsRead: 0,
      rowsWritten: 0,
      sent: [],
      kvReads: 0,
      kvWrites: 0,
      r2Reads: 0,
      r2Writes: 0,
      r2Bytes: 0,
    };
    #awaited = 0;
    #resumed = performance.now();

    /** Its clock stands still from here until the function that this gives is called. */
    suspend() {
      if (this.#awaited++ === 0) this.used.busyMs += performance.now() - this.#resumed;
      return () => {
        running = this;
        if (--this.#awaited === 0) this.#resumed = performance.now();
      };
    }

    watch(binding, name) {
      const counters = COUNTERS[binding?.constructor?.name];
      if (!counters) return binding;
      const get = (_, key) => {
        if (key === "constructor" || typeof binding[key] !== "function") return binding[key];
        return (...args) => {
          const result = binding[key](...args);
          if (!(result instanceof Promise)) return result;
          return result.finally(this.suspend()).then((value) => {
            counters[key]?.(this.used, { name, args, value });
            return this.watch(value);
          });
        };
      };
      return new Proxy(binding, { get });
    }
  }

  const { setTimeout } = globalThis;
  globalThis.setTimeout = (callback, delay) => {
    const resume = running.suspend();
    return setTimeout(() => {
      resume();
      callback();
    }, delay);
  };

  const DESCRIPTIONS = {
    fetch: ({ url }) => ({ cause: url.slice(new URL(url).origin.length), received: 0 }),
    queue: ({ queue, messages }) => ({ cause: queue.split("-")[1], received: messages.length }),
    scheduled: () => ({ cause: "cron", received: 0 }),
  };

  for (const [name, describe] of Object.entries(DESCRIPTIONS)) {
    const handler = MeteredEntrypoint.prototype[name];
    if (!handler) continue;
    MeteredEntrypoint.prototype[name] = async function (event) {
      const description = describe(event);
      const invocation = new Invocation();
      running = invocation;
      const env = new Proxy(this.env, { get: (all, binding) => invocation.watch(all[binding], binding) });
      try {
        return await handler.call({ env, ctx: this.ctx }, event);
      } finally {
        invocation.suspend();
        console.log(`metered ${JSON.stringify({ ...description, ...invocation.used })}`);
      }
    };
  }
}
