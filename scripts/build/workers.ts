import { mkdir, readFile, rename } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Run } from "../bootstrap/programs.js";
import { npmProgram, targetFolder, WASM_TARGET, WORK_FOLDER, WORKERS, type Worker } from "../checkout.ts";
import { publish, publishCopy } from "../steps/publish.ts";
import type { Step } from "../steps/step.ts";
import { wasmBindgen, workerBuild } from "../tools/bundlers.ts";
import { packages } from "../tools/packages.ts";
import { rust } from "../tools/rust.ts";

const BUNDLE_FILES = ["index.js", "index_bg.wasm"];

export const bundleFolder = (worker: Worker) => `workers/${worker}/build`;
const compiledFile = (worker: Worker) => join(WORK_FOLDER, "wasm", `${worker}.wasm`);
// Apart from the usual folder, where a cargo run by hand, with other flags, would undo this one's work.
const workersTarget = () => join(targetFolder(), "workers");
const cargoOutput = (worker: Worker) =>
  join(workersTarget(), WASM_TARGET, "release", `mnemose_${worker.replaceAll("-", "_")}.wasm`);

/** worker-build would compile too, but this way it happens while worker-build itself is being built. */
const compile: Step = {
  title: "Compile the Workers",
  needs: [rust],
  product: {
    inputs: ["Cargo.toml", "Cargo.lock", "shared", "workers", "migrations", "scripts/build/workers.ts"],
    except: WORKERS.map(bundleFolder),
    outputs: WORKERS.map(compiledFile),
  },
  async perform({ run, scratch }) {
    await run(
      "cargo",
      ["build", "--lib", "--release", "--target", WASM_TARGET, ...(await cargoOptions(run))],
      {
        // worker-build sets this, and cargo would compile again if it differed.
        env: { WASM_BINDGEN_USE_JS_SYS: "1" },
      },
    );
    for (const worker of WORKERS) await publishCopy(cargoOutput(worker), compiledFile(worker), scratch);
  },
};

export const bundles: Step[] = WORKERS.map((worker) => ({
  title: `Bundle ${worker}`,
  needs: [compile, rust, wasmBindgen, workerBuild, packages],
  product: {
    inputs: [
      compiledFile(worker),
      `workers/${worker}/Cargo.toml`,
      "package-lock.json",
      "scripts/build/workers.ts",
    ],
    outputs: [bundleFolder(worker)],
  },
  async perform({ run, scratch }) {
    const [everything, kept] = [join(scratch, "everything"), join(scratch, "kept")];
    // wasm-opt would take minutes to make the gateway 1.4% smaller.
    const options = ["--release", "--no-opt", "--out-dir", everything, `workers/${worker}`];
    await run("worker-build", [...options, ...(await cargoOptions(run))], {
      // Left to itself, worker-build downloads each of these.
      env: {
        WASM_BINDGEN_BIN: "wasm-bindgen",
        ESBUILD_BIN: npmProgram("esbuild"),
      },
    });
    await mkdir(kept);
    for (const file of BUNDLE_FILES) await rename(join(everything, file), join(kept, file));
    await publish(kept, bundleFolder(worker));

    // worker-build runs cargo again, which picks up any edit made since. The input must tell.
    const bundled = await readFile(cargoOutput(worker));
    if (!bundled.equals(await readFile(compiledFile(worker)))) {
      await publishCopy(cargoOutput(worker), compiledFile(worker), scratch);
    }
  },
}));

/**
 * Always names all three Workers: cargo then picks one set of features for their dependencies and
 * compiles them once. Panic messages hold source paths, which are rewritten to name no machine.
 */
async function cargoOptions(run: Run): Promise<string[]> {
  const cargoHome = resolve(process.env.CARGO_HOME || join(homedir(), ".cargo"));
  const sysroot = (await run("rustc", ["--print", "sysroot"])).trim();
  const flags = [`--remap-path-prefix=${cargoHome}=/cargo`, `--remap-path-prefix=${sysroot}=/rust`];
  return [
    "--locked",
    ...WORKERS.flatMap((worker) => ["--package", `mnemose-${worker}`]),
    ...["--target-dir", workersTarget()],
    ...["--config", `target.${WASM_TARGET}.rustflags=${JSON.stringify(flags)}`],
  ];
}
