import { chmodSync, cpSync } from "node:fs";
import { join } from "node:path";
import { type Files, writeFiles } from "../support/files.ts";
import { CHECKOUT, scratch, succeed } from "../support/program.ts";

/** A git repository of the example application, locked against the given index. */
export async function newApplication(uv: string, index: string) {
  const home = scratch();
  const cwd = join(home, "shop");
  chmodSync(home, 0o755);
  cpSync(join(CHECKOUT, "examples/hosting"), cwd, { recursive: true });
  const options = { cwd, env: { HOME: home } };
  const author = ["-c", "user.name=Shop", "-c", "user.email=shop@example.com"];
  const git = async (...args: string[]) => (await succeed("git", [...author, ...args], options)).trim();

  /** Commits files to `main`, and gives the commit's id. */
  async function commit(message: string, files: Files = {}) {
    writeFiles(cwd, files);
    await git("add", "--all");
    await git("commit", "--message", message);
    return git("rev-parse", "HEAD");
  }

  await succeed(uv, ["lock", "--no-cache", "--no-python-downloads", "--default-index", index], options);
  await git("init", "--initial-branch", "main");
  return { folder: cwd, git, commit, first: await commit("Keep notes") };
}
