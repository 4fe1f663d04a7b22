import { existsSync, readFileSync } from "node:fs";
import type { Step } from "../steps/step.ts";

type Packages = Record<string, { version?: string; integrity?: string; optional?: boolean }>;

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

function read(lockFile: string): Packages {
  return JSON.parse(readFileSync(lockFile, "utf8")).packages;
}

function satisfies(installed: Packages, locked: Packages): boolean {
  const places = Object.keys({ ...locked, ...installed }).filter((place) => place.includes("node_modules/"));
  return places.every((place) => {
    const [have, want] = [installed[place], locked[place]];
    // Optional packages hold other platforms' binaries.
    if (!have || !want) return want?.optional === true;
    return have.version === want.version && have.integrity === want.integrity;
  });
}
