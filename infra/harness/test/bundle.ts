import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { build } from "esbuild";
import type { TestProject } from "vitest/node";

declare module "vitest" {
  export interface ProvidedContext {
    /** Holds the bundle and everything that the tests write. */
    workspace: string;
  }
}

/** The tests run the harness as it ships, in one file, since its Workers' source has to survive bundling. */
export default async function bundle(project: TestProject): Promise<() => void> {
  const workspace = mkdtempSync(join(realpathSync(tmpdir()), "harness-test-"));
  const miniflare = dirname(createRequire(import.meta.url).resolve("miniflare/package.json"));
  mkdirSync(join(workspace, "node_modules"));
  symlinkSync(miniflare, join(workspace, "node_modules/miniflare"));
  await build({
    entryPoints: [join(import.meta.dirname, "../src/main.ts")],
    outfile: join(workspace, "harness.mjs"),
    bundle: true,
    platform: "node",
    format: "esm",
    external: ["miniflare"],
  });
  project.provide("workspace", workspace);
  return () => rmSync(workspace, { recursive: true, force: true });
}
