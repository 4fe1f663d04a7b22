import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { cacheFolder } from "../../scripts/bootstrap/cache.js";
import { CHECKOUT, readJson, scratch, start } from "../support/program.ts";

const BUILD_TIMEOUT = 30 * 60_000;

// npm cannot install from a path with a "#" in it, as every scratch folder has.
const root = mkdtempSync(join(tmpdir(), "mnemose package "));
afterAll(() => rmSync(root, { recursive: true, force: true, maxRetries: 10 }), 120_000);

// `npm test` may have put a newer Node on PATH. A user has only the one that npm itself runs on.
symlinkSync(process.env.npm_node_execpath ?? process.execPath, join(root, "node"));
// Cargo goes by dates. A clone whose files look old gets what the checkout has compiled from the same.
writeFileSync(join(root, "post-checkout"), "#!/bin/sh\ngit ls-files -z | xargs -0 touch -t 200001010000\n", {
  mode: 0o755,
});
const asTheMachineComes = {
  ...process.env,
  PATH: `${root}${delimiter}${process.env.PATH}`,
  GIT_CONFIG_COUNT: "1",
  GIT_CONFIG_KEY_0: "core.hooksPath",
  GIT_CONFIG_VALUE_0: root,
  MNEMOSE_NODE: undefined,
  MNEMOSE_CACHE_DIR: cacheFolder(),
  CARGO_TARGET_DIR: resolve(CHECKOUT, process.env.CARGO_TARGET_DIR || "target"),
};

async function succeed(program: string, args: string[], cwd = root) {
  const { code, stdout, stderr } = await start(program, args, { cwd, env: asTheMachineComes }).ended;
  expect(code, stderr).toBe(0);
  return stdout;
}

/** Returns the installed command, once it has been seen to work. */
async function installAndVerify(source: string, { global }: { global: boolean }) {
  const prefix = mkdtempSync(join(root, "prefix "));
  await succeed("npm", ["install", "--prefer-offline", `--global=${global}`, "--prefix", prefix, source]);

  const modules = join(prefix, global ? "lib/node_modules/mnemose/node_modules" : "node_modules");
  for (const [name, version] of Object.entries(readJson(CHECKOUT, "package.json").dependencies)) {
    expect(readJson(modules, name, "package.json").version).toBe(version);
  }
  const command = join(prefix, global ? "bin" : "node_modules/.bin", "mnemose");
  expect(await succeed(command, ["dev", "--once", "--port", "0"], scratch())).toMatch(/ \d+ checks passed/);
  return command;
}

describe("the tarball", () => {
  let packed: { filename: string; files: { path: string }[] };

  beforeAll(async () => {
    // dist/ is built already, and is only read.
    const options = ["--json", "--ignore-scripts", "--pack-destination", root];
    [packed] = JSON.parse(await succeed("npm", ["pack", ...options], CHECKOUT));
  });

  test("holds no sources and no copy of its dependencies", () => {
    const paths = packed.files.map(({ path }) => path);
    expect(paths).toContain("dist/bin/mnemose");
    expect(paths.filter((path) => /node_modules|\.(rs|tsx?)$|^dist\/runtime\/node$/.test(path))).toEqual([]);
  });

  test("works when installed into a folder", async () => {
    await installAndVerify(join(root, packed.filename), { global: false });
  });

  test("works when installed globally, and so does the command that it suggests", async () => {
    const command = await installAndVerify(join(root, packed.filename), { global: true });

    const cwd = scratch();
    const dev = start(command, ["dev", "--port", "0"], { cwd, env: asTheMachineComes });
    const [, suggested] = await dev.said("stdout", /Try it:\n +(.+)\n/);
    await expect.poll(() => existsSync(join(cwd, ".mnemose/dev.json"))).toBe(true);
    expect(await succeed("sh", ["-c", suggested])).toMatch(/^VERIFIED system.ping /);
    expect((await dev.stop()).code).toBe(0);
  });
});

test("a global install from a git URL builds the package, which works", {
  timeout: BUILD_TIMEOUT,
}, async () => {
  // The files as they are now, committed or not, since cargo's folder is shared with the checkout.
  const repository = join(root, "repository");
  mkdirSync(repository);
  const files = git(CHECKOUT, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    .split("\0")
    .filter((file) => file && existsSync(join(CHECKOUT, file)));
  for (const file of files) cpSync(join(CHECKOUT, file), join(repository, file));
  git(repository, "init", "--quiet");
  git(repository, "add", "--all");
  git(repository, "-c", "user.name=test", "-c", "user.email=", "commit", "--no-gpg-sign", "--message=Copy");

  await installAndVerify(`git+${pathToFileURL(repository)}`, { global: true });
});

function git(cwd: string, ...args: string[]) {
  return execFileSync("git", args, { cwd, encoding: "utf8" });
}
