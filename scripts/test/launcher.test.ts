import { spawnSync } from "node:child_process";
import { chmodSync, cpSync, rmSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { beforeEach, expect, test, vi } from "vitest";
import { bareMachine, write } from "./machine.ts";

const NODE_20 = `Object.defineProperty(process.versions, "node", { value: "20.20.2" })`;

let machine: ReturnType<typeof bareMachine>;

const builtFor = (os, cpu) => write("dist/platform.json", JSON.stringify({ format: 1, os, cpu }));
const mnemose = (...args) => spawnSync("mnemose", args, { encoding: "utf8" });

beforeEach(() => {
  machine = bareMachine();
  machine.installMicromamba();
  for (const name of ["dirname", "readlink"]) machine.install(name, `exec ${name} "$@"`);
  symlinkSync(process.execPath, join(machine.root, "bin/node"));
  vi.stubEnv("NODE_OPTIONS", `--import=data:text/javascript,${encodeURIComponent(NODE_20)}`);
  vi.stubEnv("MNEMOSE_NODE", undefined);

  for (const folder of ["bootstrap", "package"]) {
    cpSync(join(import.meta.dirname, "..", folder), join("scripts", folder), { recursive: true });
  }
  write("package.json", '{ "type": "module" }');
  write("dist/bin/mnemose", '#!/bin/sh\nprintf "%s\\n" $$ "$MNEMOSE_NODE" "$@"\nexit 2\n');
  chmodSync("dist/bin/mnemose", 0o755);
  builtFor(process.platform, process.arch);
  symlinkSync(resolve("scripts/package/mnemose"), join(machine.root, "bin/mnemose"));
});

test("the binary takes over the process, with its arguments and a Node fetched for it", () => {
  const { pid, status, stdout } = mnemose("plan", "it's $HOME", "");
  const node = expect.stringContaining(join(machine.root, "cache"));
  expect(stdout.split("\n")).toEqual([String(pid), node, "plan", "it's $HOME", "", ""]);
  expect(status).toBe(2);
});

test.each(["--help", "dev --help", "help install", "run system.ping", "freeze", "completions zsh", "instal"])(
  "`mnemose %s` fetches nothing",
  (line) => {
    expect(mnemose(...line.split(" ")).status).toBe(2);
    expect(machine.callsOf("micromamba")).toEqual([]);
  },
);

test("a Node that the user names is kept", () => {
  vi.stubEnv("MNEMOSE_NODE", "/chosen/node");
  expect(mnemose("dev").stdout).toContain("\n/chosen/node\n");
  expect(machine.callsOf("micromamba")).toEqual([]);
});

test.each([
  ["another system", () => builtFor("aix", process.arch), `built for aix on ${process.arch}, but`],
  [
    "another processor",
    () => builtFor(process.platform, "mips"),
    `built for ${process.platform} on mips, but`,
  ],
  ["nothing", () => rmSync("dist", { recursive: true }), "has not been built"],
])("a package built for %s says so", (_, arrange, message) => {
  arrange();
  expect(mnemose("--help")).toMatchObject({
    status: 1,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});
