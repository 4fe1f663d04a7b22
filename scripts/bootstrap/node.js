import { join } from "node:path";
import { activateCached, installFromConda } from "./conda.js";
import { run } from "./programs.js";
import { interruptible } from "./signals.js";
import { isAtLeast } from "./version.js";

const MINIMUM = "22.19";
const FROM_CONDA = { name: "nodejs", version: "24.16.0" };

/**
 * Returns a Node that can run wrangler and TypeScript, and sees to it that `node` on PATH is that one.
 * @param {{ version: string, runsTypeScript: boolean, path: string }} [running]
 */
export async function findNode(
  running = {
    version: process.versions.node,
    runsTypeScript: Boolean(process.features.typescript),
    path: process.execPath,
  },
) {
  const recent = isAtLeast(running.version, MINIMUM);
  if (recent && running.runsTypeScript) return running.path;

  const problem = recent
    ? `this build of Node ${running.version} cannot run TypeScript`
    : `Node ${running.version} is too old: Mnemose needs ${MINIMUM} or later`;
  return join(activateCached(FROM_CONDA) ?? (await install(problem)), "node");
}

/** The same for an installed package, which has no TypeScript to run. */
export function findNodeForWrangler() {
  return findNode({ version: process.versions.node, runsTypeScript: true, path: process.execPath });
}

/** @param {string} problem */
function install(problem) {
  return interruptible((stop) =>
    installFromConda(
      FROM_CONDA,
      { problem, remedy: "install Node 24 from https://nodejs.org" },
      async (program, args, options) => {
        console.error(`${problem}. Fetching Node ${FROM_CONDA.version} from conda-forge, once...`);
        return run(program, args, { ...options, stop });
      },
    ),
  );
}
