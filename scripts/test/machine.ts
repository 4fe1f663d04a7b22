import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { run } from "../bootstrap/programs.js";

/**
 * A machine whose only programs are the shell scripts that a test gives it, with an empty cache and
 * an empty checkout as the working folder. Every path has a space in it.
 */
export function bareMachine() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "mnemose set-up ")));
  const before = process.cwd();
  for (const folder of ["bin", "checkout"]) mkdirSync(join(root, folder));
  process.chdir(join(root, "checkout"));
  vi.stubEnv("PATH", join(root, "bin"));
  vi.stubEnv("MNEMOSE_CACHE_DIR", join(root, "cache"));
  onTestFinished(() => {
    process.chdir(before);
    rmSync(root, { recursive: true, force: true });
  });

  const log = join(root, "calls");
  const install = (name, script = "") => {
    const preamble = `#!/bin/sh\nPATH=/usr/bin:/bin\necho "${name} $*" >> '${log}'\n`;
    writeFileSync(join(root, "bin", name), `${preamble}${script}\n`, { mode: 0o755 });
  };
  const fillFolderAfter = (option) =>
    `until [ "$1" = ${option} ]; do shift; done; mkdir -p "$2/bin"; touch "$2/bin/installed"`;

  return {
    root,
    install,
    installMicromamba: () => install("micromamba", fillFolderAfter("--prefix")),
    installCargo: () => install("cargo", fillFolderAfter("--root")),
    callsOf: (name) =>
      (existsSync(log) ? readFileSync(log, "utf8") : "")
        .split("\n")
        .filter((call) => call.startsWith(`${name} `)),
    perform: (step) => step.perform({ run, scratch: root }),
  };
}

export function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

export function recordingScreen(properties = {}) {
  const screen = { ...properties, text: "", write: (text) => (screen.text += text) };
  return screen;
}
