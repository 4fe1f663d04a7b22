// moto is an S3 that owes nothing to this project, on which the installer's state is tested.

import { join } from "node:path";
import { addToCache, findCached } from "../bootstrap/cache.js";
import { answerOf, putFirstOnPath, run } from "../bootstrap/programs.js";
import type { Step } from "../steps/step.ts";

const VERSION = "5.2.7";
const ENTRY = `moto-${VERSION}`;

export const moto: Step = {
  title: "Find moto",
  async perform({ run }) {
    const cached = findCached(ENTRY);
    const install = async (prefix: string) => {
      await run("python3", ["-m", "venv", prefix]);
      // Compiling every module of every AWS service would take longer than the tests do.
      await run(join(prefix, "bin/python"), [
        "-m",
        "pip",
        "install",
        "--no-compile",
        `moto[server]==${VERSION}`,
      ]);
    };
    putFirstOnPath(cached ?? (await addToCache(ENTRY, install)));
    return `${VERSION}, ${cached ? "cached" : "from PyPI"}`;
  },
};

/** Why moto cannot be had on this machine, if it cannot. */
export async function motoObstacle(): Promise<string | undefined> {
  if (findCached(ENTRY)) return undefined;
  const answer = await answerOf(
    run("python3", ["-c", "import ensurepip, sys; print(sys.version_info >= (3, 10))"]),
  );
  return answer === "True" ? undefined : "it needs `python3` on PATH, 3.10 or later, with its venv module";
}
