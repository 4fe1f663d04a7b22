import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Step } from "../steps/step.ts";

interface Package {
  version?: string;
  integrity?: string;
  optional?: boolean;
  os?: string[];
  cpu?: string[];
  libc?: string[];
  dependencies?: Record<string, string>;
  optionalDependencies?: Record<string, string>;
  peerDependencies?: Record<string, string>;
  peerDependenciesMeta?: Record<string, { optional?: boolean }>;
}

/** By folder, as in a lock file. */
type Packages = Record<string, Package>;

/** npm writes this last, so an interrupted install leaves none. */
const INSTALLED = "node_modules/.package-lock.json";

export const packages: Step = {
  title: "Install npm packages",
  async perform({ run }) {
    if (existsSync(INSTALLED) && satisfies(read(INSTALLED), read("package-lock.json"))) return "unchanged";
    await run("npm", ["ci", "--include=dev", "--include=optional", "--no-audit", "--no-fund"]);
    return "done";
  },
};

/**
 * The folders directly in node_modules that hold the named packages and all they need. `npm query`
 * would also follow optional peers, and so bring along the test tools.
 */
export function foldersNeededBy(names: string[]): string[] {
  const installed = read(INSTALLED);
  const resolve = (name: string, from: string): string | undefined => {
    const folder = join(from, "node_modules", name);
    if (folder in installed) return folder;
    return from === "." ? undefined : resolve(name, dirname(from));
  };

  const folders = new Set(names.map((name) => `node_modules/${name}`));
  for (const folder of folders) {
    const { dependencies, optionalDependencies, peerDependencies, peerDependenciesMeta } =
      installed[folder] ?? {};
    const peers = Object.keys(peerDependencies ?? {}).filter(
      (name) => !peerDependenciesMeta?.[name]?.optional,
    );
    for (const name of [...Object.keys({ ...dependencies, ...optionalDependencies }), ...peers]) {
      const found = resolve(name, folder);
      if (found) folders.add(found);
    }
  }
  return [...folders].filter((folder) => !folder.includes("/node_modules/"));
}

function read(lockFile: string): Packages {
  return JSON.parse(readFileSync(lockFile, "utf8")).packages;
}

function satisfies(installed: Packages, locked: Packages): boolean {
  const places = Object.keys({ ...locked, ...installed }).filter((place) => place.includes("node_modules/"));
  return places.every((place) => {
    const [have, want] = [installed[place], locked[place]];
    // Optional packages hold each platform's binaries. On an old Node, npm skips this one's too.
    if (!have || !want) return want?.optional === true && !isForThisMachine(want);
    return have.version === want.version && have.integrity === want.integrity;
  });
}

function isForThisMachine({ os = [], cpu = [], libc = ["glibc"] }: Package): boolean {
  return os.includes(process.platform) && cpu.includes(process.arch) && libc.includes("glibc");
}
