import { join } from "node:path";
import { addToCache, findCached } from "../bootstrap/cache.js";
import { answerOf, putFirstOnPath, run } from "../bootstrap/programs.js";
import type { Step } from "../steps/step.ts";

interface Package {
  name: string;
  version: string;
  /** The oldest Python that it runs on, such as "3.10". */
  python: string;
  extra?: string;
  /** More arguments for `pip install`. */
  pip?: string[];
}

export interface PythonTool extends Step {
  /** Its folder of programs, once it is in the cache. */
  find(): string | undefined;
  /** Why it cannot be had on this machine, if it cannot. */
  obstacle(): Promise<string | undefined>;
}

/** A pinned package from PyPI, in a virtual environment of its own. */
export function pythonTool({ name, version, python, extra, pip = [] }: Package): PythonTool {
  const entry = `${name}-${version}`;
  const requirement = `${name}${extra ? `[${extra}]` : ""}==${version}`;
  return {
    title: `Find ${name}`,
    find: () => findCached(entry),
    async perform({ run }) {
      const cached = findCached(entry);
      const install = async (prefix: string) => {
        await run("python3", ["-m", "venv", prefix]);
        await run(join(prefix, "bin/python"), ["-m", "pip", "install", ...pip, requirement]);
      };
      putFirstOnPath(cached ?? (await addToCache(entry, install)));
      return `${version}, ${cached ? "cached" : "from PyPI"}`;
    },
    async obstacle() {
      if (findCached(entry)) return undefined;
      const question = `import ensurepip, sys; print(sys.version_info >= (${python.replace(".", ", ")}))`;
      if ((await answerOf(run("python3", ["-c", question]))) === "True") return undefined;
      return `it needs \`python3\` on PATH, ${python} or later, with its venv module`;
    },
  };
}
