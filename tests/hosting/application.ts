import { cpSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT, scratch, succeed } from "../support/program.ts";
import { repositoryAt } from "./repository.ts";

/** A git repository of the example application, locked against the given index. */
export async function newApplication(uv: string, index: string) {
  const cwd = scratch();
  cpSync(join(CHECKOUT, "examples/hosting"), cwd, { recursive: true });
  await succeed(uv, ["lock", "--no-cache", "--no-python-downloads", "--default-index", index], { cwd });
  const repository = repositoryAt(cwd);
  await repository.git("init", "--initial-branch", "main");
  return { ...repository, first: await repository.commit("Keep notes") };
}
