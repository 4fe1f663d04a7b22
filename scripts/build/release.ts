import { spawnSync } from "node:child_process";
import { cp, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { WORKERS, workspaceVersion } from "../checkout.ts";
import { publish } from "../steps/publish.ts";
import type { Step } from "../steps/step.ts";
import { CONSOLE_BUILD, consolePages } from "./console.ts";
import { bundleFolder, bundles } from "./workers.ts";

const RELEASE = "dist/release";

/** Each keeps its place, so the relative paths in wrangler's configs hold in the release too. */
const CONTENTS = [
  ...WORKERS.map((worker) => `wrangler/${worker}.json`),
  ...WORKERS.map(bundleFolder),
  CONSOLE_BUILD,
  "migrations",
  "examples/shop",
];

export const release: Step = {
  title: "Assemble the release",
  needs: [...bundles, consolePages],
  product: { inputs: [...CONTENTS, "scripts/build/release.ts"], facts: manifest, outputs: [RELEASE] },
  async perform({ scratch }) {
    const staged = join(scratch, "release");
    for (const path of CONTENTS) await cp(path, join(staged, path), { recursive: true, filter: isShipped });
    await writeFile(join(staged, "release.json"), `${JSON.stringify(manifest())}\n`);
    await publish(staged, RELEASE);
  },
};

/** Whoever has tried the example has left a data folder in it, and that holds a root token. */
function isShipped(path: string): boolean {
  return !basename(path).startsWith(".");
}

function manifest() {
  // Naming .git keeps git from answering for some repository that an unpacked archive lies inside.
  const head = spawnSync("git", ["--git-dir=.git", "rev-parse", "--verify", "HEAD"], { encoding: "utf8" });
  return {
    format: 1,
    version: workspaceVersion(),
    commit: head.status === 0 ? head.stdout.trim() : undefined,
  };
}
