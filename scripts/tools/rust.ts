import { existsSync } from "node:fs";
import { activateCached, installFromConda } from "../bootstrap/conda.js";
import { Failure } from "../bootstrap/failure.js";
import { answerOf, type Run, which } from "../bootstrap/programs.js";
import { isAtLeast, versionIn } from "../bootstrap/version.js";
import { minimumRust, WASM_TARGET } from "../checkout.ts";
import type { Step } from "../steps/step.ts";

const FROM_CONDA = { name: "rust", version: "1.96.0", companions: [`rust-std-${WASM_TARGET}`] };

export const rust: Step = {
  title: "Find Rust",
  async perform({ run }) {
    requireCCompiler();

    const minimum = minimumRust();
    const version = which("cargo") && versionIn(await answerOf(run("rustc", ["--version"])));
    const recent = version !== undefined && isAtLeast(version, minimum);
    if (recent && (await hasWasmTarget(run))) return `${version}, this machine's`;

    // Before rustup, which has failed once already if there is a copy, and may be slow to fail again.
    if (activateCached(FROM_CONDA)) return `${FROM_CONDA.version}, cached`;

    if (recent && which("rustup")) {
      await answerOf(run("rustup", ["target", "add", WASM_TARGET]));
      if (await hasWasmTarget(run)) return `${version}, this machine's, with ${WASM_TARGET} added`;
    }

    await installFromConda(FROM_CONDA, describeLack(version, minimum), run);
    return `${FROM_CONDA.version}, from conda-forge`;
  },
};

async function hasWasmTarget(run: Run): Promise<boolean> {
  const libraries = await answerOf(run("rustc", ["--print", "target-libdir", "--target", WASM_TARGET]));
  return libraries !== undefined && existsSync(libraries);
}

function describeLack(version: string | undefined, minimum: string) {
  const addTarget = `\`rustup target add ${WASM_TARGET}\``;
  const installRustup = `install Rust with rustup (https://rustup.rs), then run ${addTarget}`;
  if (version === undefined) {
    return { problem: `Rust is not installed: Mnemose needs ${minimum} or later`, remedy: installRustup };
  }
  if (!isAtLeast(version, minimum)) {
    return {
      problem: `Rust ${version} is too old: Mnemose needs ${minimum} or later`,
      remedy: which("rustup") ? "run `rustup update stable && rustup default stable`" : installRustup,
    };
  }
  return {
    problem: `Rust ${version} lacks the target ${WASM_TARGET}`,
    remedy: which("rustup") ? `run ${addTarget} to see why rustup cannot add it` : installRustup,
  };
}

function requireCCompiler(): void {
  if (which("cc")) return;
  throw new Failure("there is no C compiler (`cc`) on PATH, and Rust needs one to link", {
    help:
      process.platform === "darwin"
        ? "run `xcode-select --install`"
        : "install gcc (on Debian or Ubuntu: `sudo apt install build-essential`)",
  });
}
