// `mnemose install` beside a script of plain wrangler commands, each on a local Cloudflare of its own.

import { beforeAll, expect, test } from "vitest";
import { clientAt } from "../support/client.ts";
import { type Cloud, newPassphrase, startCloud } from "../support/cloud.ts";
import { MNEMOSE, readJson, succeed } from "../support/program.ts";
import { compare } from "./figures.ts";
import { contentsOf, gatewayOf, type Seed, seedOf } from "./install/account.ts";
import { scriptFor } from "./install/script.ts";
import { inTurns, median } from "./turns.ts";

const INSTALL = ["install", "--yes", "--env", "dev"];
const FIRST_INSTALLS = 3;
const REPEATS = 5;

/** Every run stretches a passphrase that a person chose. A generated one needs no stretching. */
const PASSPHRASES = { generated: newPassphrase(), chosen: "a passphrase that somebody chose" };
type Passphrase = keyof typeof PASSPHRASES;

/** An install that is not timed. It gives the script its seed, and fills the compile cache for both sides. */
let model: { cloud: Cloud; seed: Seed; rootToken: string };
let scripted: { cloud: Cloud; run: Awaited<ReturnType<typeof scriptFor>> };
const installed: Partial<Record<Passphrase, Cloud>> = {};

beforeAll(async () => {
  const cloud = await startCloud();
  const run = await cloud.must(INSTALL);
  model = { cloud, seed: await seedOf(cloud, run), rootToken: run.rootToken };
});

test("a first install", async () => {
  const ours = (passphrase: Passphrase) => async () => {
    installed[passphrase] = await startCloud();
    return install(passphrase, { changes: true });
  };
  const samples = await inTurns(FIRST_INSTALLS, {
    generated: ours("generated"),
    chosen: ours("chosen"),
    async script() {
      const cloud = await startCloud();
      scripted = { cloud, run: await scriptFor(cloud, model.seed) };
      // The harness starts new code at its first request, so until then no install is finished.
      return seconds(() => scripted.run("install").then(() => expectHealthy(cloud)));
    },
  });

  expect(await contentsOf(scripted.cloud, model.seed)).toEqual(await contentsOf(model.cloud, model.seed));
  for (const { cloud } of [model, scripted]) await expectWorking(cloud);
  compareEach("first install", samples, 0.6);
});

test("an install with nothing to change", async () => {
  const samples = await inTurns(REPEATS, {
    generated: () => install("generated", { changes: false }),
    chosen: () => install("chosen", { changes: false }),
    script: () => seconds(() => scripted.run("deploy")),
  });

  await expectWorking(scripted.cloud);
  compareEach("install with nothing to change", samples, 0.15);
});

function compareEach(work: string, samples: Record<Passphrase | "script", number[]>, atMost: number) {
  const beside = median(samples.script);
  for (const passphrase of Object.keys(PASSPHRASES))
    compare(`${work}, ${passphrase} passphrase`, {
      ours: median(samples[passphrase]),
      beside,
      unit: "s",
      atMost,
    });
}

async function seconds(work: () => Promise<unknown>) {
  const started = performance.now();
  await work();
  return (performance.now() - started) / 1000;
}

/** Without the tests' wiretap, which the script does not pay for either. It shows where the time went. */
async function install(passphrase: Passphrase, { changes }: { changes: boolean }) {
  const { home, variables } = installed[passphrase];
  const env = { ...variables, PULUMI_CONFIG_PASSPHRASE: PASSPHRASES[passphrase] };
  const took = await seconds(() => succeed(MNEMOSE, INSTALL, { cwd: home, env }));
  const report = readJson(home, "install-report.json");
  expect({ status: report.status, changes: report.changes > 0 }).toEqual({ status: "pass", changes });
  const phases = report.phases.map(({ name, durationMs }) => `${name} ${durationMs}`);
  console.error(`${Math.round(took * 1000)} ms with a ${passphrase} passphrase: ${phases.join(", ")}`);
  return took;
}

async function expectHealthy(cloud: Cloud) {
  expect(await (await fetch(`${await gatewayOf(cloud)}/health`)).json()).toMatchObject({ status: "pass" });
}

/** The console is served, the seed's root token is taken, and a command is run from its queue. */
async function expectWorking(cloud: Cloud) {
  const origin = await gatewayOf(cloud);
  expect(await (await fetch(origin)).text()).toContain("<title>Mnemose");
  const { state } = await clientAt(origin, model.rootToken).json("run", "system.ping", "--wait");
  expect(state).toBe("VERIFIED");
}
