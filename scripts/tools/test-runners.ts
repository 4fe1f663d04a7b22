import { activateCached, type CondaTool, installFromConda } from "../bootstrap/conda.js";
import { Failure } from "../bootstrap/failure.js";
import { answerOf, which } from "../bootstrap/programs.js";
import { isAtLeast, versionIn } from "../bootstrap/version.js";
import type { Step } from "../steps/step.ts";

export const nextest = testRunner({ name: "cargo-nextest", version: "0.9.132" }, "0.9.100");
export const wasmPack = testRunner({ name: "wasm-pack", version: "0.14.0" }, "0.13");

function testRunner(tool: CondaTool, minimum: string): Step {
  return {
    title: `Find ${tool.name}`,
    async perform({ run }) {
      const version = versionIn(await answerOf(run(tool.name, ["--version"])));
      if (version && isAtLeast(version, minimum)) return `${version}, this machine's`;
      if (activateCached(tool)) return `${tool.version}, cached`;

      const lack = {
        problem: `the tests need ${tool.name} ${minimum} or later`,
        remedy: `run \`cargo install --locked ${tool.name}\``,
      };
      await installFromConda(tool, lack, run);
      return `${tool.version}, from conda-forge`;
    },
  };
}

export function findChromium(): string | undefined {
  const chosen = process.env.MNEMOSE_CHROMIUM;
  if (!chosen) return ["chromium", "chromium-browser", "google-chrome"].map(which).find(Boolean);
  const path = which(chosen);
  if (path) return path;
  throw new Failure(`MNEMOSE_CHROMIUM is "${chosen}", which is not a program`, {
    help: "set it to the path of Chromium or Chrome, or unset it to search PATH",
  });
}
