import { appendFileSync, cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DIST, readJson, scratch } from "./program.ts";

export const ROLES = ["gateway", "agent", "command-runner"];

/** A copy of the built release under another version, with files added or replaced. Every Worker's build differs. */
export function editedRelease(version: string, files: Record<string, string> = {}) {
  const folder = scratch();
  cpSync(join(DIST, "release"), folder, { recursive: true });
  const { commit: _, ...manifest } = readJson(folder, "release.json");
  writeFileSync(join(folder, "release.json"), JSON.stringify({ ...manifest, version }));
  for (const [path, text] of Object.entries(files)) writeFileSync(join(folder, path), text);
  for (const role of ROLES)
    appendFileSync(join(folder, `workers/${role}/build/index.js`), `\n// ${version}\n`);
  return folder;
}
