/** The rules by which a Worker gains versions and deployments. */
import { randomUUID } from "node:crypto";
import type { Context } from "hono";
import { newId, now } from "../account/account.ts";
import { missingTarget } from "../account/bindings.ts";
import { sha256 } from "../account/code.ts";
import {
  type AccountState,
  type Deployment,
  liveVersion,
  type Program,
  type Script,
  type Source,
  scriptNamed,
  type Version,
} from "../account/model.ts";
import type { Cloud } from "./cloud.ts";
import { param, refuse } from "./envelope.ts";
import { INVALID } from "./upload.ts";

const KEPT = 100;
const VARIABLE_BYTES = 5120;

export function findScript(c: Context, state: AccountState): Script {
  return (
    scriptNamed(state, param(c, "name")) ?? refuse(404, 10007, "This Worker does not exist on your account.")
  );
}

export function sourceOf(c: Context): Source {
  return c.req.header("User-Agent")?.startsWith("wrangler") ? "wrangler" : "api";
}

interface Revision {
  /** Makes the new program from the Worker as it stands when its turn comes. */
  program(script: Script | undefined): Program;
  annotations: Record<string, string>;
  /** Runs in the same transaction that adds the version. */
  commit(script: Script, version: Version, state: AccountState): Response;
}

export class Releases {
  readonly #cloud: Cloud;
  /** The last revision under way for each Worker. Taking turns keeps one from dropping another's secrets. */
  readonly #turns = new Map<string, Promise<unknown>>();

  /** The handlers of each program that has started, by its digest. A trial takes half a second. */
  readonly #proven = new Map<string, string[]>();

  constructor(cloud: Cloud) {
    this.#cloud = cloud;
  }

  /** Adds a version to the request's Worker, creating the Worker if need be, provided that the version starts. */
  revise(c: Context, revision: Revision): Promise<Response> {
    const name = param(c, "name");
    const result = (this.#turns.get(name) ?? Promise.resolve()).then(() =>
      this.#revise(name, sourceOf(c), revision),
    );
    this.#turns.set(
      name,
      result.catch(() => {}),
    );
    return result;
  }

  async #revise(
    name: string,
    source: Source,
    { program: build, annotations, commit }: Revision,
  ): Promise<Response> {
    const { account } = this.#cloud;
    const program = build(scriptNamed(account.state, name));
    checkBindings(account.state, name, program);

    const handlers = await this.#handlersOf(name, program);
    if (handlers.length === 0) refuse(400, 10068, "The uploaded script has no registered event handlers.");

    return account.change((state) => {
      // The Worker, or something that it binds, may have been deleted during the trial.
      const existing = scriptNamed(state, name);
      checkBindings(state, name, build(existing));
      const script = existing ?? createScript(state, name);
      const number = (script.versions[0]?.number ?? 0) + 1;
      const version = {
        ...program,
        id: randomUUID(),
        number,
        created_on: now(),
        source,
        annotations,
        handlers,
      };
      const liveId = script.deployments[0]?.version_id;
      script.versions = [version, ...script.versions].filter(
        ({ id }, index) => index < KEPT || id === liveId,
      );
      return commit(script, version, state);
    });
  }

  async #handlersOf(name: string, program: Program): Promise<string[]> {
    const digest = sha256(JSON.stringify(program));
    const proven = this.#proven.get(digest);
    if (proven) return proven;
    const trial = await this.#cloud.runtime.tryOut(name, program);
    const handlers = "handlers" in trial ? trial.handlers : refuse(400, INVALID, trial.failure);
    this.#proven.set(digest, handlers);
    return handlers;
  }
}

export function deploy(
  state: AccountState,
  script: Script,
  version: Version,
  details: Pick<Deployment, "source" | "annotations"> = version,
): Deployment {
  checkBindings(state, script.name, version);
  if (
    state.queues.some(({ consumer }) => consumer?.script_name === script.name) &&
    !version.handlers.includes("queue")
  ) {
    refuse(400, 11001, "Queue handler is missing, and this Worker is a queue's consumer.");
  }
  const { source, annotations } = details;
  const deployment = { id: randomUUID(), created_on: now(), source, annotations, version_id: version.id };
  script.deployments = [deployment, ...script.deployments].slice(0, KEPT);
  return deployment;
}

/** The names of the secrets that going back to `version` would add, remove or alter. */
export function secretsChangedSince(script: Script, version: Version): string[] {
  const live = liveVersion(script);
  if (version.number >= live.number) return [];
  const secrets = ({ bindings }: Version) =>
    new Map(
      bindings.flatMap((binding) => (binding.type === "secret_text" ? [[binding.name, binding.text]] : [])),
    );
  const [before, after] = [secrets(version), secrets(live)];
  return [...new Set([...before.keys(), ...after.keys()])].filter(
    (name) => before.get(name) !== after.get(name),
  );
}

function checkBindings(state: AccountState, worker: string, { bindings, assets }: Program): void {
  for (const binding of bindings) {
    if (binding.type === "service" && binding.service === worker) continue;
    if (binding.type === "r2_bucket" && !state.features.r2)
      refuse(403, 10042, "Please enable R2 through the Cloudflare Dashboard.");
    if (binding.type === "assets" && !assets)
      refuse(400, INVALID, `The binding ${binding.name} needs static assets.`);
    if ("text" in binding && Buffer.byteLength(binding.text) > VARIABLE_BYTES) {
      refuse(400, 10054, `The binding ${binding.name} holds more than ${VARIABLE_BYTES} bytes.`);
    }
    const missing = missingTarget(state, binding);
    if (missing)
      refuse(
        400,
        missing.code,
        `The binding ${binding.name} names the ${missing.target}, which was not found.`,
      );
  }
}

function createScript(state: AccountState, name: string): Script {
  const script: Script = {
    name,
    tag: newId(),
    created_on: now(),
    versions: [],
    deployments: [],
    schedules: [],
    subdomain: { enabled: false, previews_enabled: false },
    settings: {},
  };
  state.scripts.push(script);
  return script;
}
