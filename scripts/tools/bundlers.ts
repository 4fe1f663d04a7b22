import { join } from "node:path";
import { addToCache, findCached } from "../bootstrap/cache.js";
import { answerOf, putFirstOnPath } from "../bootstrap/programs.js";
import { versionIn } from "../bootstrap/version.js";
import { lockedVersion, targetFolder } from "../checkout.ts";
import type { Step } from "../steps/step.ts";
import { rust } from "./rust.ts";

interface Bundler {
  crate: string;
  programs: string[];
  /** The library in Cargo.lock whose version the programs must have. */
  library: string;
  /** More arguments for `cargo install`. */
  options?: string[];
}

/** The checks are off in a usual `cargo install` too. */
const QUICK_BUILD = {
  CARGO_INCREMENTAL: "0",
  CARGO_PROFILE_DEV_DEBUG: "false",
  CARGO_PROFILE_DEV_DEBUG_ASSERTIONS: "false",
  CARGO_PROFILE_DEV_OVERFLOW_CHECKS: "false",
};

export const wasmBindgen = bundler({
  crate: "wasm-bindgen-cli",
  programs: ["wasm-bindgen", "wasm-bindgen-test-runner"],
  library: "wasm-bindgen",
  // Its one default is TLS, which only a remote browser needs, and takes a minute to compile.
  options: ["--no-default-features"],
});

export const workerBuild = bundler({ crate: "worker-build", programs: ["worker-build"], library: "worker" });

function bundler({ crate, programs, library, options = [] }: Bundler): Step {
  return {
    title: `Find ${crate}`,
    needs: [rust],
    async perform({ run }) {
      const version = lockedVersion(library);
      const found = await Promise.all(programs.map((program) => answerOf(run(program, ["--version"]))));
      if (found.every((answer) => versionIn(answer) === version)) return `${version}, this machine's`;

      const entry = `${crate}-${version}`;
      const cached = findCached(entry);
      const install = (prefix: string) =>
        run(
          "cargo",
          [
            ...["install", `${crate}@${version}`, "--locked", "--root", prefix, ...options],
            ...programs.flatMap((program) => ["--bin", program]),
            // Optimising these programs takes minutes and saves seconds.
            "--debug",
            // The two crates share dependencies, and an interrupted build resumes.
            ...["--target-dir", join(targetFolder(), "bundlers")],
          ],
          { env: QUICK_BUILD, yields: true },
        );
      putFirstOnPath(cached ?? (await addToCache(entry, install)));
      return `${version}, ${cached ? "cached" : "compiled"}`;
    },
  };
}
