import { randomBytes } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { writeAtomically } from "../data-directory.ts";
import { describe } from "../log.ts";
import { type AccountState, FORMAT } from "./model.ts";
import { ALL_PERMISSIONS, mintToken } from "./tokens.ts";

/** The account's configuration: held in memory, and on disk before any change to it is acknowledged. */
export class Account {
  readonly #path: string;
  readonly #listeners: (() => void)[] = [];
  #state: AccountState;
  #saved: string;
  #revision = 0;

  private constructor(path: string, state: AccountState) {
    this.#path = path;
    this.#state = state;
    this.#saved = JSON.stringify(state);
  }

  static open(path: string): Account {
    return new Account(path, existsSync(path) ? read(path) : emptyAccount());
  }

  /** For reading. Do not keep any part of it across an `await`: a failed change replaces it. */
  get state(): AccountState {
    return this.#state;
  }

  get revision(): number {
    return this.#revision;
  }

  /** A transaction: if `edit` throws or the write fails, nothing has changed. */
  change<T>(edit: (state: AccountState) => T): T {
    let result: T;
    try {
      result = edit(this.#state);
      const text = JSON.stringify(this.#state);
      writeAtomically(this.#path, text);
      this.#saved = text;
    } catch (error) {
      this.#state = JSON.parse(this.#saved);
      throw error;
    }
    this.#revision++;
    for (const listener of this.#listeners) listener();
    return result;
  }

  onChange(listener: () => void): void {
    this.#listeners.push(listener);
  }
}

/** An identifier in Cloudflare's usual form, 32 hexadecimal digits. */
export function newId(): string {
  return randomBytes(16).toString("hex");
}

export function now(): string {
  return new Date().toISOString();
}

function read(path: string): AccountState {
  try {
    const state = JSON.parse(readFileSync(path, "utf8"));
    if (state?.format === FORMAT) return state;
    throw new Error(`it has format ${state?.format}, and this harness knows format ${FORMAT}`);
  } catch (error) {
    throw new Error(`${path} cannot be read: ${describe(error)}`);
  }
}

function emptyAccount(): AccountState {
  return {
    format: FORMAT,
    id: newId(),
    rootToken: mintToken({ kind: "user", status: "active", permissions: ALL_PERMISSIONS }),
    tokens: [],
    features: { r2: true, workersSubdomain: true, zeroTrust: true },
    origins: [],
    storeCounts: { d1: 0, kv: 0, r2: 0 },
    databases: [],
    namespaces: [],
    buckets: [],
    queues: [],
    scripts: [],
    zones: [],
    domains: [],
    accessApps: [],
    accessPolicies: [],
  };
}
