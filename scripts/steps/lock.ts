import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { setTimeout } from "node:timers/promises";

const SQLITE_BUSY = 5;

/**
 * Waits for an exclusive lock and returns the function that releases it. SQLite is Node's only way to
 * a lock that the kernel holds, and so drops when its owner is killed: none is ever left stale.
 */
export async function acquireLock(file: string, stop: AbortSignal, onWait: () => void): Promise<() => void> {
  mkdirSync(dirname(file), { recursive: true });
  for (let waited = false; ; waited = true) {
    const database = new DatabaseSync(file);
    try {
      database.exec("BEGIN EXCLUSIVE");
      return () => database.close();
    } catch (error) {
      database.close();
      if ((error as { errcode?: number }).errcode !== SQLITE_BUSY) throw error;
    }
    if (!waited) onWait();
    await setTimeout(200, undefined, { signal: stop });
  }
}
