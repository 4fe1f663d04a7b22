import { join } from "node:path";
import { addToCache, findCached } from "./cache.js";
import { Failure } from "./failure.js";
import { putFirstOnPath, which } from "./programs.js";

/**
 * @typedef {object} CondaTool
 * @property {string} name Its package on conda-forge.
 * @property {string} version
 * @property {string[]} [companions] Further packages, of the same version.
 */

/**
 * Puts the tool on PATH if an earlier run installed it.
 * @param {CondaTool} tool
 */
export function activateCached({ name, version }) {
  const programs = findCached(`${name}-${version}`);
  if (programs) putFirstOnPath(programs);
  return programs;
}

/**
 * Installs from conda-forge a tool that the machine lacks, and puts it on PATH.
 * @param {CondaTool} tool
 * @param {{ problem: string, remedy: string }} lack What is wrong with the machine, and how to mend it by hand.
 * @param {import("./programs.js").Run} run
 */
export async function installFromConda({ name, version, companions = [] }, { problem, remedy }, run) {
  if (!which("micromamba")) {
    throw new Failure(problem, {
      help: `${remedy}; or install micromamba, and the set-up will fetch ${name} ${version} by itself`,
    });
  }
  const packages = [name, ...companions].map((each) => `${each}==${version}`);
  const programs = await addToCache(`${name}-${version}`, (prefix, scratch) =>
    run(
      "micromamba",
      ["create", "--yes", "--override-channels", "--channel", "conda-forge", "--prefix", prefix, ...packages],
      // Downloads belong to this attempt, so an interrupted one spoils nothing for the next.
      { env: { MAMBA_ROOT_PREFIX: scratch, CONDA_PKGS_DIRS: join(scratch, "packages") } },
    ).catch((error) => {
      if (!(error instanceof Failure)) throw error;
      throw new Failure(`${problem}, and conda-forge did not supply ${name} ${version}: ${error.message}`, {
        help: `check the network and try again; or ${remedy}`,
        output: error.output,
      });
    }),
  );
  putFirstOnPath(programs);
  return programs;
}
