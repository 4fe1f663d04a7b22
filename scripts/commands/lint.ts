import { resolve } from "node:path";
import { npmProgram, WASM_TARGET, WORK_FOLDER, WORKERS } from "../checkout.ts";
import { ansibleLint } from "../tools/ansible.ts";
import { packages } from "../tools/packages.ts";
import { ruff } from "../tools/ruff.ts";
import { rust } from "../tools/rust.ts";
import { type Check, runChecks } from "./checks.ts";

const PLAYBOOKS = ["infra/playbooks/playbooks", "infra/playbooks/hosting/playbooks"];
const PYTHON = ["examples", "infra", "tests"];
const WASM_CRATES = ["domain", "edge", ...WORKERS].flatMap((name) => ["--package", `mnemose-${name}`]);

export async function lint(names: string[]): Promise<void> {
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
      tsc("tsc-stand-ins", "tests/stand-ins"),
      {
        name: "ansible-lint",
        needs: [ansibleLint],
        command: ["ansible-lint", "--offline", "--strict", "--profile", "production", ...PLAYBOOKS],
        // It starts Ansible once for each playbook, which is quick only if Python keeps what it compiles.
        env: { PYTHONDONTWRITEBYTECODE: undefined, PYTHONPYCACHEPREFIX: resolve(WORK_FOLDER, "python") },
        obstacle: await ansibleLint.obstacle(),
      },
      {
        name: "ruff",
        needs: [ruff],
        command: ["ruff", "check", "--no-cache", "--select", "E,F,W,B", "--line-length", "120", ...PYTHON],
        obstacle: await ruff.obstacle(),
      },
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
