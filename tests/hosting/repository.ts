import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "vitest";
import { type Files, writeFiles } from "../support/files.ts";
import { succeed } from "../support/program.ts";

const AUTHOR = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"];

/** A folder as someone works in it with git. */
export function repositoryAt(folder: string) {
  const git = async (...args: string[]) =>
    (await succeed("git", [...AUTHOR, ...args], { cwd: folder })).trim();
  const read = (path: string) => readFileSync(join(folder, path), "utf8");
  return {
    folder,
    url: pathToFileURL(folder).href,
    git,
    read,
    edit(path: string, before: string | RegExp, after: string) {
      expect(read(path)).toMatch(before);
      writeFiles(folder, { [path]: read(path).replace(before, () => after) });
    },
    /** Commits these files and every other change, and gives the commit's id. */
    async commit(message: string, files: Files = {}) {
      writeFiles(folder, files);
      await git("add", "--all");
      await git("commit", "--message", message);
      return git("rev-parse", "HEAD");
    },
  };
}
