// The real npm, on a package that has the real `prepare` and a build that only leaves a mark.

import { execFileSync } from "node:child_process";
import { cpSync, existsSync, lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeEach, expect, test, vi } from "vitest";
import { bareMachine, write } from "./machine.ts";

vi.setConfig({ testTimeout: 120_000 });

const { PATH } = process.env;
const SCRIPTS = join(import.meta.dirname, "..");
const { name, version, type, scripts } = JSON.parse(readFileSync(join(SCRIPTS, "../package.json"), "utf8"));

let root: string;

const run = (program, ...args) => execFileSync(program, args, { stdio: "pipe" });
const builds = () => readFileSync(join(root, "builds"), "utf8").length;

beforeEach(() => {
  ({ root } = bareMachine());
  vi.stubEnv("PATH", PATH);
  vi.stubEnv("npm_config_cache", join(root, "npm"));
  vi.stubEnv("npm_config_offline", "true");
  write(join(root, "builds"), "");
  write("package.json", JSON.stringify({ name, version, type, scripts }));
  cpSync(join(SCRIPTS, "package"), "scripts/package", { recursive: true });
  write(
    "scripts/enter.js",
    `import { execFileSync } from "node:child_process";
     import { appendFileSync, writeFileSync } from "node:fs";
     if (process.env.BUILDING) throw new Error("the build started itself");
     execFileSync("npm", ["ci"], { env: { ...process.env, BUILDING: "1" } });
     appendFileSync(${JSON.stringify(join(root, "builds"))}, ".");
     writeFileSync("built", "");`,
  );
  run("npm", "install");
});

test("installing the checkout's packages builds nothing, and packing builds once", () => {
  run("npm", "ci");
  expect(builds()).toBe(0);
  run("npm", "pack", "--dry-run");
  expect(builds()).toBe(1);
});

test.each([
  ["--no-global", "node_modules/mnemose"],
  ["--global", "lib/node_modules/mnemose"],
])("an install from git with %s builds once, into a real folder", (option, folder) => {
  run("git", "init");
  run("git", "add", "--all");
  run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "--no-gpg-sign", "--message=Add");
  const prefix = join(root, "prefix");

  run("npm", "install", option, "--prefix", prefix, `git+${pathToFileURL(".")}`);

  expect(builds()).toBe(1);
  expect(lstatSync(join(prefix, folder)).isDirectory()).toBe(true);
  expect(existsSync(join(prefix, folder, "built"))).toBe(true);
});
