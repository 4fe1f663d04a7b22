import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";

const url = (file) => JSON.stringify(new URL(`../bootstrap/${file}`, import.meta.url));

const handingOverTo = (source) => `
  import { handOver } from ${url("signals.js")};
  await handOver(process.execPath, ["-e", ${JSON.stringify(source)}]);`;

const PATIENT_PROGRAM = `
  for (const signal of ["SIGHUP", "SIGINT", "SIGTERM"]) {
    process.on(signal, () => process.stdout.write(signal, () => process.exit(42)));
  }
  setTimeout(() => {}, 100_000);
  console.error("ready");`;

const start = (source) => spawn(process.execPath, ["-e", source]);

test("the program's exit code passes through", async () => {
  expect(await once(start(handingOverTo("process.exit(2)")), "exit")).toEqual([2, null]);
});

test("a program that dies by a signal is reported so", async () => {
  const dying = start(handingOverTo(`process.kill(process.pid, "SIGTERM")`));
  expect(await once(dying, "exit")).toEqual([null, "SIGTERM"]);
});

test.each(["SIGHUP", "SIGINT", "SIGTERM"])(
  "%s reaches the program, which decides the exit code",
  async (signal) => {
    const outer = start(handingOverTo(PATIENT_PROGRAM));
    await once(outer.stderr, "data");
    outer.kill(signal);
    expect(await Promise.all([text(outer.stdout), once(outer, "exit")])).toEqual([signal, [42, null]]);
  },
);

test("the program is stopped when what started the script is killed outright", async () => {
  const npm = start(handingOverTo(handingOverTo(PATIENT_PROGRAM)));
  await once(npm.stderr, "data");
  npm.kill("SIGKILL");
  expect(await text(npm.stdout)).toBe("SIGTERM");
});

test("interrupted work stops its program, tidies up, and ends by the signal", async () => {
  const work = start(`
    import { run } from ${url("programs.js")};
    import { interruptible } from ${url("signals.js")};
    await interruptible((stop) =>
      run(process.execPath, ["-e", ${JSON.stringify(PATIENT_PROGRAM)}], { stop, onProgress: console.log })
        .finally(() => console.error("tidied")));`);
  await once(work.stdout, "data");
  work.kill("SIGINT");
  expect(await Promise.all([text(work.stderr), once(work, "exit")])).toEqual(["tidied\n", [null, "SIGINT"]]);
});
