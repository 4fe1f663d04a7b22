import { closeSync, fsyncSync, mkdirSync, openSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";

export interface DataDirectory {
  /** The account model, secrets included. */
  account: string;
  /** Workers' modules, named by digest. */
  modules: string;
  /** One folder of static assets for each distinct upload. */
  sites: string;
  /** Miniflare's D1, KV and R2 files. */
  storage: string;
  /** Emptied at every start. */
  scratch: string;
}

const SQLITE_BUSY = 5;

/** Garbage collection would close a lock that nothing refers to. */
const heldLocks: DatabaseSync[] = [];

/** Creates the folder if need be, and keeps any other harness out of it until this process ends. */
export function claimDataDirectory(root: string): DataDirectory {
  mkdirSync(root, { recursive: true, mode: 0o700 });
  lock(root);

  const folders = {
    modules: join(root, "modules"),
    sites: join(root, "sites"),
    storage: join(root, "storage"),
    scratch: join(root, "scratch"),
  };
  rmSync(folders.scratch, { recursive: true, force: true });
  for (const folder of Object.values(folders)) mkdirSync(folder, { recursive: true, mode: 0o700 });
  // Miniflare's temporary folders would otherwise pile up in the system's after each `kill -9`.
  process.env.TMPDIR = folders.scratch;
  return { account: join(root, "account.json"), ...folders };
}

/** SQLite is Node's only way to a kernel file lock, which unlike a pid file cannot outlive its holder. */
function lock(root: string): void {
  const file = new DatabaseSync(join(root, "harness.lock"));
  try {
    file.exec("PRAGMA busy_timeout = 1000; PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
  } catch (error) {
    if ((error as { errcode?: number }).errcode !== SQLITE_BUSY) throw error;
    throw new Error(`another harness is using ${root}`);
  }
  heldLocks.push(file);
}

/** After a crash the file holds either its old contents or the new ones. Only its owner can read it. */
export function writeAtomically(path: string, contents: string | Uint8Array): void {
  const draft = `${path}.draft`;
  const file = openSync(draft, "w", 0o600);
  try {
    writeFileSync(file, contents);
    fsyncSync(file);
  } finally {
    closeSync(file);
  }
  renameSync(draft, path);
}
