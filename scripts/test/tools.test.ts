import { mkdirSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { wasmBindgen } from "../tools/bundlers.ts";
import { foldersNeededBy, packages } from "../tools/packages.ts";
import { rust } from "../tools/rust.ts";
import { findChromium, wasmPack } from "../tools/test-runners.ts";
import { bareMachine, write } from "./machine.ts";

describe("Rust", () => {
  function machineWithRust(version) {
    const machine = bareMachine();
    write("Cargo.toml", 'rust-version = "1.95"\n');
    machine.install("cc");
    if (version) {
      machine.install("cargo");
      machine.install(
        "rustc",
        `if [ "$1" = --version ]; then echo "rustc ${version} (x)"; else echo wasm32; fi`,
      );
    }
    return machine;
  }

  test("the machine's own is used when it has the wasm32 target", async () => {
    const machine = machineWithRust("1.95.0");
    mkdirSync("wasm32");
    expect(await machine.perform(rust)).toBe("1.95.0, this machine's");
  });

  test("rustup adds a missing target before conda-forge is asked", async () => {
    const machine = machineWithRust("1.100.0");
    machine.install("rustup", "mkdir wasm32");
    machine.installMicromamba();
    expect(await machine.perform(rust)).toContain("1.100.0, this machine's");
    expect(machine.callsOf("rustup")).toEqual(["rustup target add wasm32-unknown-unknown"]);
    expect(machine.callsOf("micromamba")).toEqual([]);
  });

  test("conda-forge stands in when rustup fails, and neither is asked again", async () => {
    const machine = machineWithRust("1.95.0");
    machine.install("rustup", "exit 1");
    machine.installMicromamba();
    expect(await machine.perform(rust)).toContain("from conda-forge");
    expect(await machine.perform(rust)).toContain("cached");
    expect(machine.callsOf("rustup")).toHaveLength(1);
    expect(machine.callsOf("micromamba")).toEqual([
      expect.stringMatching(/ rust==(\S+) rust-std-wasm32-unknown-unknown==\1$/),
    ]);
  });

  test.each([
    [undefined, false, "Rust is not installed: Mnemose needs 1.95 or later", "https://rustup.rs"],
    ["1.94.1", true, "Rust 1.94.1 is too old: Mnemose needs 1.95 or later", "rustup update stable"],
    ["1.95.0", true, "Rust 1.95.0 lacks the target wasm32-unknown-unknown", "rustup target add wasm32"],
    ["1.95.0", false, "Rust 1.95.0 lacks the target wasm32-unknown-unknown", "https://rustup.rs"],
  ])(
    "with Rust %s, rustup %s and no micromamba, the remedy is given",
    async (version, rustup, message, help) => {
      const machine = machineWithRust(version);
      if (rustup) machine.install("rustup", "exit 1");
      await expect(machine.perform(rust)).rejects.toMatchObject({
        message,
        help: expect.stringContaining(help),
      });
    },
  );

  test("a missing C compiler is named before anything is fetched", async () => {
    await expect(bareMachine().perform(rust)).rejects.toThrow("no C compiler");
  });
});

describe("wasm-bindgen", () => {
  function machineWith(version) {
    const machine = bareMachine();
    write(
      "Cargo.lock",
      'name = "wasm-bindgen-macro"\nversion = "9.9.9"\n\nname = "wasm-bindgen"\nversion = "0.2.5"\n',
    );
    machine.installCargo();
    for (const name of ["wasm-bindgen", "wasm-bindgen-test-runner"])
      machine.install(name, `echo ${name} ${version}`);
    return machine;
  }

  test("the machine's own is used at the lock file's version", async () => {
    expect(await machineWith("0.2.5").perform(wasmBindgen)).toBe("0.2.5, this machine's");
  });

  test("at any other version, the locked one is compiled, once", async () => {
    const machine = machineWith("0.2.50");
    expect(await machine.perform(wasmBindgen)).toBe("0.2.5, compiled");
    expect(await machine.perform(wasmBindgen)).toBe("0.2.5, cached");
    expect(machine.callsOf("cargo")).toEqual([
      expect.stringContaining("install wasm-bindgen-cli@0.2.5 --locked"),
    ]);
  });
});

describe("npm ci", () => {
  const vite = { "node_modules/vite": { version: "1.0.0", integrity: "a" } };

  test.each([
    ["nothing is installed", vite, undefined, 1],
    ["a package is missing", vite, {}, 1],
    ["a package is left over", {}, vite, 1],
    ["a version differs", vite, { "node_modules/vite": { version: "0.9.0", integrity: "b" } }, 1],
    ["all is in place", { "": {}, ...vite }, vite, 0],
    [
      "only another platform's package is absent",
      { ...vite, "node_modules/mac": { optional: true } },
      vite,
      0,
    ],
    [
      "an old Node made npm skip this platform's package",
      { ...vite, "node_modules/native": { optional: true, os: [process.platform], cpu: [process.arch] } },
      vite,
      1,
    ],
  ])("when %s", async (_, locked, installed, runs) => {
    const machine = bareMachine();
    machine.install("npm");
    write("package-lock.json", JSON.stringify({ packages: locked }));
    if (installed) write("node_modules/.package-lock.json", JSON.stringify({ packages: installed }));
    await machine.perform(packages);
    expect(machine.callsOf("npm ci")).toHaveLength(runs);
  });
});

test("the runtime takes what its packages need, however nested, and no optional peer", () => {
  bareMachine();
  const installed = {
    "node_modules/wrangler": {
      dependencies: { nested: "2" },
      optionalDependencies: { "@os/linux": "1", "@os/mac": "1" },
      peerDependencies: { peer: "1", vitest: "1" },
      peerDependenciesMeta: { vitest: { optional: true } },
    },
    "node_modules/wrangler/node_modules/nested": { dependencies: { hoisted: "1", wrangler: "1" } },
    "node_modules/nested": {},
    "node_modules/hoisted": {},
    "node_modules/@os/linux": {},
    "node_modules/peer": {},
    "node_modules/vitest": {},
  };
  write("node_modules/.package-lock.json", JSON.stringify({ packages: installed }));
  expect(foldersNeededBy(["wrangler"]).sort()).toEqual(
    ["@os/linux", "hoisted", "peer", "wrangler"].map((name) => `node_modules/${name}`),
  );
});

describe("test tools", () => {
  test("a recent wasm-pack is used, and an old one replaced", async () => {
    const machine = bareMachine();
    machine.installMicromamba();
    machine.install("wasm-pack", "echo wasm-pack 0.13.1");
    expect(await machine.perform(wasmPack)).toBe("0.13.1, this machine's");
    machine.install("wasm-pack", "echo wasm-pack 0.9.0");
    expect(await machine.perform(wasmPack)).toContain("from conda-forge");
  });

  test("Chromium is the one in MNEMOSE_CHROMIUM, else the one on PATH", () => {
    const machine = bareMachine();
    vi.stubEnv("MNEMOSE_CHROMIUM", undefined);
    expect(findChromium()).toBeUndefined();
    machine.install("chromium");
    expect(findChromium()).toBe(`${machine.root}/bin/chromium`);
    vi.stubEnv("MNEMOSE_CHROMIUM", `${machine.root}/bin/chosen`);
    expect(findChromium).toThrow("which is not a program");
    machine.install("chosen");
    expect(findChromium()).toBe(`${machine.root}/bin/chosen`);
  });
});
