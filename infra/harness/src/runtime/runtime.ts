import { setTimeout as sleep } from "node:timers/promises";
import type { Miniflare } from "miniflare";
import type { Account } from "../account/account.ts";
import { type Binding, boundStore } from "../account/bindings.ts";
import type { CodeStore } from "../account/code.ts";
import {
  type AccountState,
  liveVersion,
  type Program,
  type Script,
  type Store,
  scriptNamed,
} from "../account/model.ts";
import type { DataDirectory } from "../data-directory.ts";
import { log } from "../log.ts";
import {
  BRIDGE,
  bridgeWorker,
  callBridge,
  type Input,
  OperationError,
  type Output,
  workerBindingName,
} from "./bridge.ts";
import { Gate } from "./gate.ts";
import { createMiniflare, discard } from "./instance.ts";
import type { NativeBindings } from "./native-bindings.ts";
import type { Operations } from "./operations.ts";
import { outboundWorker, type StandIns } from "./outbound.ts";
import { eraseStore, storesToBind } from "./stores.ts";
import { type Trial, tryOut } from "./trial.ts";
import { workerOptions } from "./worker-options.ts";

/** How long a restart waits for requests and events in flight. */
const DRAIN_LIMIT_MS = 15_000;

/** How long it then waits for `waitUntil` work, which cannot be seen from outside. */
const AFTERWORK_MS = 250;

/** Starting hundreds of Workers stalls every store for seconds, so older ones start only once they are used. */
const STARTED_UNASKED = 16;

interface Parts {
  account: Account;
  code: CodeStore;
  native: NativeBindings;
  directory: DataDirectory;
  standIns: StandIns;
}

interface Running {
  miniflare: Miniflare;
  /** The account's revision that it was built from. */
  revision: number;
  stores: Set<Store>;
  fingerprints: Map<string, string>;
  /** The Workers that nothing had asked for. */
  dormant: Set<string>;
  ports: Map<string, number>;
  bridgePort: number;
  s3Port: number;
}

/**
 * The one workerd that runs the deployed Workers and holds all data.
 *
 * workerd takes no new code without a restart. Changes to the account therefore cause none by themselves: the
 * first request or event that needs one brings it about, for everything that has changed until then.
 */
export class Runtime {
  readonly #parts: Parts;
  readonly #gate = new Gate(DRAIN_LIMIT_MS);
  readonly #asked = new Set<string>();
  #running?: Running;
  #lastWorkerActivity = Number.NEGATIVE_INFINITY;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  start(): Promise<void> {
    return this.#use(
      () => true,
      async () => {},
    );
  }

  /** Runs `work` against the Worker's live version, on the given port. No restart begins until it is done. */
  withWorker<T>(worker: string, work: (port: number) => Promise<T>): Promise<T> {
    return this.#useWorker(worker, (_, port) => work(port));
  }

  dispatch<Name extends "deliver" | "fireCron">(
    worker: string,
    event: Name,
    input: Input<Name>,
  ): Promise<Output<Name>> {
    return this.#useWorker(worker, ({ bridgePort }) =>
      callBridge(bridgePort, event, workerBindingName(worker), input),
    );
  }

  onStore<Name extends keyof Operations>(
    store: Store,
    operation: Name,
    input: Input<Name>,
  ): Promise<Output<Name>> {
    return this.#use(
      ({ stores }) => stores.has(store),
      ({ bridgePort }) => callBridge(bridgePort, operation, store, input),
    );
  }

  /** Runs `work` against Miniflare's S3 endpoint, on the given port, once that knows the bucket. */
  withS3<T>(bucket: Store, work: (port: number) => Promise<T>): Promise<T> {
    return this.#use(
      ({ stores }) => stores.has(bucket),
      ({ s3Port }) => work(s3Port),
    );
  }

  erase(store: Store): void {
    eraseStore(this.#parts.directory.storage, store);
  }

  tryOut(name: string, program: Program): Promise<Trial> {
    return tryOut(name, program, this.#parts);
  }

  #useWorker<T>(worker: string, work: (running: Running, port: number) => Promise<T>): Promise<T> {
    this.#asked.add(worker);
    return this.#use(
      ({ fingerprints }) => fingerprints.get(worker) === fingerprint(this.#parts.account.state, worker),
      async (running) => {
        const port = running.ports.get(worker);
        if (port === undefined) throw new OperationError(`the Worker ${worker} is not running`);
        try {
          return await work(running, port);
        } finally {
          this.#lastWorkerActivity = performance.now();
        }
      },
      worker,
    );
  }

  #use<T>(
    suffices: (running: Running) => boolean,
    work: (running: Running) => Promise<T>,
    worker?: string,
  ): Promise<T> {
    const { revision } = this.#parts.account;
    const usable = () => {
      const running = this.#running;
      if (worker !== undefined && running?.dormant.has(worker)) return undefined;
      return running && (running.revision >= revision || suffices(running)) ? running : undefined;
    };
    return this.#gate.pass(usable, () => this.#restart(), work);
  }

  async #restart(): Promise<void> {
    if (this.#running) {
      await sleep(Math.max(0, this.#lastWorkerActivity + AFTERWORK_MS - performance.now()));
      await discard(this.#running.miniflare);
      this.#running = undefined;
    }
    try {
      this.#running = await this.#launch(new Set());
    } catch (error) {
      // Every Worker started when it was uploaded, but start-up may depend on more than its code.
      const broken = await this.#findBroken();
      if (broken.size === 0) throw error;
      this.#running = await this.#launch(broken);
    }
  }

  async #launch(leftOut: Set<string>): Promise<Running> {
    const { account, code, native, directory, standIns } = this.#parts;
    const { state, revision } = account;
    const dormant = dormantWorkers(state, this.#asked);
    const scripts = state.scripts.filter(({ name }) => !leftOut.has(name) && !dormant.has(name));
    const names = scripts.map(({ name }) => name);
    const stores = storesToBind(state);
    const fingerprints = new Map(state.scripts.map(({ name }) => [name, fingerprint(state, name)]));
    const surroundings = {
      code,
      native,
      storeOf: (binding: Binding) => boundStore(state, binding),
      isRunning: (worker: string) => names.includes(worker),
    };
    const options = (script: Script) => workerOptions(script.name, liveVersion(script), surroundings);

    const miniflare = createMiniflare(
      [bridgeWorker(stores, names, native), outboundWorker(standIns), ...scripts.map(options)],
      {
        storage: directory.storage,
        onOutput: (line) => process.stderr.write(`${line}\n`),
      },
    );
    try {
      const portOf = async (name: string) => Number((await miniflare.unsafeGetDirectURL(name)).port);
      const bridgePort = await portOf(BRIDGE);
      const s3Port = Number((await miniflare.ready).port);
      const ports = new Map<string, number>();
      for (const name of names) ports.set(name, await portOf(name));
      return {
        miniflare,
        revision,
        stores: new Set(stores),
        fingerprints,
        dormant,
        ports,
        bridgePort,
        s3Port,
      };
    } catch (error) {
      await discard(miniflare);
      throw error;
    }
  }

  async #findBroken(): Promise<Set<string>> {
    const broken = new Set<string>();
    for (const script of [...this.#parts.account.state.scripts]) {
      const trial = await this.tryOut(script.name, liveVersion(script));
      if (!("failure" in trial)) continue;
      log(`the Worker ${script.name} no longer starts and is left out: ${trial.failure}`);
      broken.add(script.name);
    }
    return broken;
  }
}

function dormantWorkers(state: AccountState, asked: Set<string>): Set<string> {
  const names = state.scripts.map(({ name }) => name);
  const needed = new Set([...asked, ...names.slice(-STARTED_UNASKED)]);
  // A set's iterator also visits what is added meanwhile.
  for (const name of needed) {
    const script = scriptNamed(state, name);
    for (const binding of script ? liveVersion(script).bindings : []) {
      if (binding.type === "service") needed.add(binding.service);
    }
  }
  return new Set(names.filter((name) => !needed.has(name)));
}

/** Changes whenever the Worker, or one that it calls, would have to be started afresh. */
function fingerprint(state: AccountState, worker: string, seen = new Set<string>()): string {
  const script = scriptNamed(state, worker);
  if (!script || seen.has(worker)) return "";
  seen.add(worker);
  const { id, bindings } = liveVersion(script);
  const targets = bindings.map((binding) =>
    binding.type === "service" ? fingerprint(state, binding.service, seen) : boundStore(state, binding),
  );
  return `${id}(${targets})`;
}
