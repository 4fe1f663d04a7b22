// Tools live in a cache that every checkout shares. Each attempt to install one gets a folder of its
// own, and the entry is a symbolic link to that folder, made last. So an entry is whole or absent,
// whatever is killed or runs at the same time, and no tool is moved from where it was installed.

import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, readlink, rm, stat, symlink } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";
import { Failure } from "./failure.js";

const ABANDONED_AFTER_MS = 24 * 60 * 60 * 1000;

export function cacheFolder() {
  const { MNEMOSE_CACHE_DIR, XDG_CACHE_HOME } = process.env;
  return resolve(MNEMOSE_CACHE_DIR || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "mnemose"));
}

/** A home folder may be shared by machines of different kinds. */
function shelf() {
  return join(cacheFolder(), `v1-${process.platform}-${process.arch}`);
}

/**
 * The folder of programs of an entry, if it is there.
 * @param {string} name
 */
export function findCached(name) {
  const programs = join(shelf(), name, "bin");
  return existsSync(programs) ? programs : undefined;
}

/**
 * Adds an entry and returns its folder of programs.
 * @param {string} name
 * @param {(prefix: string, scratch: string) => Promise<unknown>} install Creates `prefix`, with a `bin` in it.
 */
export async function addToCache(name, install) {
  const entry = join(shelf(), name);
  const attempt = await beginAttempt(name).catch((error) => {
    throw new Failure(`cannot write to the cache in ${cacheFolder()}: ${error.message}`, {
      help: "set MNEMOSE_CACHE_DIR to a folder that you can write to",
    });
  });
  try {
    await install(join(attempt, "prefix"), join(attempt, "scratch"));
    await rm(join(attempt, "scratch"), { recursive: true, force: true });
    // A link whose folder someone emptied or deleted gives way.
    if ((await linkOf(entry)) && !findCached(name)) await rm(entry, { force: true });
    await symlink(join(basename(attempt), "prefix"), entry);
  } catch (error) {
    await rm(attempt, { recursive: true, force: true });
    const anotherAttemptWon = findCached(name);
    if (!anotherAttemptWon) throw error;
  }
  return join(entry, "bin");
}

/** @param {string} name */
async function beginAttempt(name) {
  await mkdir(shelf(), { recursive: true });
  const stem = `.${name}@`;
  for (const earlier of await readdir(shelf())) {
    if (!earlier.startsWith(stem)) continue;
    const path = join(shelf(), earlier);
    const age = await stat(path).then(
      ({ mtimeMs }) => Date.now() - mtimeMs,
      () => 0,
    );
    if (age > ABANDONED_AFTER_MS && !findCached(name)) await rm(path, { recursive: true, force: true });
  }
  return mkdtemp(join(shelf(), stem));
}

/** @param {string} path */
function linkOf(path) {
  return readlink(path).catch(() => undefined);
}
