import { existsSync } from "node:fs";
import { copyFile, lstat, mkdir, rename } from "node:fs/promises";
import { basename, dirname, join } from "node:path";

/**
 * Moves a finished file or folder from a step's scratch folder into place. Nothing is written in
 * place, so a running program keeps the files it has open and never meets a half-written one.
 */
export async function publish(staged: string, destination: string): Promise<void> {
  await mkdir(dirname(destination), { recursive: true });
  // A folder cannot be renamed over another. The old one leaves with the scratch folder.
  if ((await lstat(staged)).isDirectory() && existsSync(destination)) {
    await rename(destination, `${staged}.replaced`);
  }
  await rename(staged, destination);
}

export async function publishCopy(file: string, destination: string, scratch: string): Promise<void> {
  const staged = join(scratch, basename(destination));
  await copyFile(file, staged);
  await publish(staged, destination);
}
