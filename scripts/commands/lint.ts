import { npmProgram, WASM_TARGET, WORKERS } from "../checkout.ts";
import { packages } from "../tools/packages.ts";
import { rust } from "../tools/rust.ts";
import { type Check, runChecks } from "./checks.ts";

const WASM_CRATES = ["domain", "edge", ...WORKERS].flatMap((name) => ["--package", `mnemose-${name}`]);

export function lint(names: string[]): Promise<void> {
  return runChecks(
    [
      { name: "rustfmt", needs: [rust], command: ["cargo", "fmt", "--all", "--check"] },
      clippy("clippy", ["--workspace"]),
      clippy("clippy-wasm32", ["--target", WASM_TARGET, ...WASM_CRATES]),
      { name: "biome", needs: [packages], command: [npmProgram("biome"), "ci", "--error-on-warnings"] },
      tsc("tsc-scripts", "."),
      tsc("tsc-console", "console"),
      tsc("tsc-harness", "infra/harness"),
      tsc("tsc-producer", "examples/producer"),
    ],
    names,
  );
}

function clippy(name: string, selection: string[]): Check {
  return {
    name,
    needs: [rust],
    command: ["cargo", "clippy", "--locked", "--all-targets", ...selection, "--", "--deny", "warnings"],
  };
}

function tsc(name: string, project: string): Check {
  return { name, needs: [packages], command: [npmProgram("tsc"), "--project", project] };
}
