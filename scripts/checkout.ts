import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { Failure } from "./bootstrap/failure.js";

// Every other path in these scripts is relative to the checkout, which main.ts makes the working folder.
export const CHECKOUT = resolve(import.meta.dirname, "..");

/** The build's own records and intermediate files. Deleting it costs only time. */
export const WORK_FOLDER = ".build";

export const WORKERS = ["gateway", "agent", "command-runner"] as const;
export type Worker = (typeof WORKERS)[number];

export const WASM_TARGET = "wasm32-unknown-unknown";

export function targetFolder(): string {
  return resolve(process.env.CARGO_TARGET_DIR || "target");
}

export function npmProgram(name: string): string {
  return join(CHECKOUT, "node_modules/.bin", name);
}

export function workspaceVersion(): string {
  return extract("Cargo.toml", /^version = "(.+)"$/m, "workspace version");
}

export function minimumRust(): string {
  return extract("Cargo.toml", /^rust-version = "(.+)"$/m, "rust-version");
}

export function lockedVersion(crate: string): string {
  return extract(
    "Cargo.lock",
    new RegExp(`^name = "${crate}"\nversion = "(.+)"$`, "m"),
    `version of ${crate}`,
  );
}

// Cargo could answer these, but they decide which Rust to use and whether one is needed at all.
function extract(file: string, pattern: RegExp, what: string): string {
  const value = readFileSync(file, "utf8").match(pattern)?.[1];
  if (value === undefined) throw new Failure(`${file} gives no ${what}`);
  return value;
}
