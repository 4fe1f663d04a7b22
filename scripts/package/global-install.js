// To install from git, npm runs a second `npm install` in a temporary clone, and passes --global on
// to it. That one throws away the folder which the first is filling, dependencies and all, and puts a
// link to the clone in its place. Left alone, the install succeeds and leaves a dangling link.

import { existsSync, mkdirSync, readFileSync, realpathSync, unlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** In the clone, from the second npm's `prepare` to the first's. */
const NOTE = ".emptied-global-folder";

/** Puts a folder back in the link's place. */
export function undoGlobalLink() {
  const { _PACOTE_NO_PREPARE_: fromGit, npm_config_global_prefix: prefix } = process.env;
  if (!fromGit || !prefix) return;
  const folder = join(prefix, "lib/node_modules/mnemose");
  if (!existsSync(folder) || realpathSync(folder) !== process.cwd()) return;
  unlinkSync(folder);
  mkdirSync(folder, { recursive: true });
  writeFileSync(NOTE, folder);
}

/** The folder that lost its dependencies in this way, if one did. */
export function emptiedGlobalFolder() {
  return existsSync(NOTE) ? readFileSync(NOTE, "utf8") : undefined;
}
