import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { publish } from "../steps/publish.ts";
import type { Step } from "../steps/step.ts";

const PLATFORM = "dist/platform.json";
const RECORD = { format: 1, os: process.platform, cpu: process.arch };

/** Lets the package's launcher refuse another kind of machine in plain words. */
export const platform: Step = {
  title: "Record the platform",
  product: { inputs: [], facts: () => RECORD, outputs: [PLATFORM] },
  async perform({ scratch }) {
    const staged = join(scratch, "platform.json");
    await writeFile(staged, `${JSON.stringify(RECORD)}\n`);
    await publish(staged, PLATFORM);
  },
};
