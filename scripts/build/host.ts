import { join } from "node:path";
import { targetFolder, WORK_FOLDER } from "../checkout.ts";
import { publishCopy } from "../steps/publish.ts";
import type { Step } from "../steps/step.ts";
import { rust } from "../tools/rust.ts";

export const MNEMOSE = "dist/bin/mnemose";
export const SEED_SQL = join(WORK_FOLDER, "bin/seed_sql");

const STRIPPED = "profile.dev.package.mnemose.strip=true";
const SHARED_INPUTS = ["Cargo.toml", "Cargo.lock", "shared", "migrations", "scripts/build/host.ts"];

export const mnemose: Step = {
  title: "Compile mnemose",
  needs: [rust],
  product: { inputs: [...SHARED_INPUTS, "infra"], except: ["infra/harness"], outputs: [MNEMOSE] },
  async perform({ run, scratch }) {
    await run("cargo", ["build", ...cargoOptions(), "--bin", "mnemose", "--config", STRIPPED], {
      yields: true,
    });
    await publishCopy(join(targetFolder(), "debug/mnemose"), MNEMOSE, scratch);
  },
};

export const seedSql: Step = {
  title: "Compile the seed",
  needs: [rust],
  product: { inputs: SHARED_INPUTS, outputs: [SEED_SQL] },
  async perform({ run, scratch }) {
    await run("cargo", ["build", ...cargoOptions()], { yields: true });
    await publishCopy(join(targetFolder(), "debug/examples/seed_sql"), SEED_SQL, scratch);
  },
};

/** With the whole workspace and an example named, dependencies get the tests' features, and are compiled once. */
function cargoOptions(): string[] {
  return ["--locked", "--workspace", "--example", "seed_sql", "--target-dir", targetFolder()];
}
