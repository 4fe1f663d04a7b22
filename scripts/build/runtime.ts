// dist/runtime is what the binary needs to run wrangler and the local Cloudflare from any folder.

import { mkdir, rm, symlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Run } from "../bootstrap/programs.js";
import { npmProgram } from "../checkout.ts";
import { publish } from "../steps/publish.ts";
import type { Step } from "../steps/step.ts";
import { foldersNeededBy, packages } from "../tools/packages.ts";

/** These find files and programs beside themselves, so they cannot be bundled. */
const UNBUNDLED = ["wrangler", "miniflare"];
/** A second, 150 MB copy of the program in workerd's platform package, for use from a shell. */
const SPARE_WORKERD = "node_modules/workerd/bin";

const HARNESS = "dist/runtime/harness.mjs";
const MODULES = "dist/runtime/node_modules";
const NODE = "dist/runtime/node";

export const harness: Step = {
  title: "Bundle the harness",
  needs: [packages],
  product: {
    inputs: ["infra/harness", "tsconfig.base.json", "package-lock.json", "scripts/build/runtime.ts"],
    outputs: [HARNESS],
  },
  async perform({ run, scratch }) {
    const staged = join(scratch, "harness.mjs");
    await run(npmProgram("esbuild"), [
      "infra/harness/src/main.ts",
      ...["--bundle", "--platform=node", "--format=esm", `--outfile=${staged}`],
      ...UNBUNDLED.map((name) => `--external:${name}`),
    ]);
    await publish(staged, HARNESS);
  },
};

export const runtimePackages: Step = {
  title: "Copy wrangler and Miniflare",
  needs: [packages],
  product: {
    inputs: ["package-lock.json", "scripts/build/runtime.ts"],
    facts: () => [process.platform, process.arch],
    // These stand for the rest, which would take a fifth of a second to look over at every start.
    outputs: UNBUNDLED.map((name) => join(MODULES, name)),
  },
  async perform({ run, scratch }) {
    await copyRuntimePackages(scratch, run);
    await rm(join(scratch, SPARE_WORKERD), { recursive: true });
    await publish(join(scratch, "node_modules"), MODULES);
  },
};

/** Gives `destination` a node_modules with wrangler, Miniflare and all they need. */
export async function copyRuntimePackages(destination: string, run: Run): Promise<void> {
  for (const folder of foldersNeededBy(UNBUNDLED)) {
    const parent = join(destination, dirname(folder));
    await mkdir(parent, { recursive: true });
    // On these thousands of files, Node's own cp is several times slower.
    await run("cp", ["-RP", folder, parent]);
  }
}

export const nodeLink: Step = {
  title: "Link Node",
  product: { inputs: [], facts: () => process.execPath, outputs: [NODE] },
  async perform({ scratch }) {
    await symlink(process.execPath, join(scratch, "node"));
    await publish(join(scratch, "node"), NODE);
  },
};
