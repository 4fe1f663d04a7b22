import { mkdtemp, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { packaged } from "../build/dist.ts";
import { copyRuntimePackages } from "../build/runtime.ts";
import { emptiedGlobalFolder } from "../package/global-install.js";
import { perform } from "../steps/perform.ts";
import type { Step } from "../steps/step.ts";
import { packages } from "../tools/packages.ts";

/** Builds what npm is about to pack. */
export async function pack(): Promise<void> {
  await perform(packaged);
  // As late as can be, since npm may still be unpacking into that folder.
  const emptied = emptiedGlobalFolder();
  if (emptied) await perform([refill(emptied)]);
}

function refill(folder: string): Step {
  return {
    title: "Put back wrangler and Miniflare",
    needs: [packages],
    async perform({ run }) {
      const staging = await mkdtemp(join(folder, ".staging-"));
      await copyRuntimePackages(staging, run);
      await swapIn(staging, join(folder, "node_modules"));
      await rm(staging, { recursive: true, force: true, maxRetries: 10 });
    },
  };
}

/** Whatever npm has put at `destination` goes into `staging`, as often as npm puts something there. */
async function swapIn(staging: string, destination: string): Promise<void> {
  for (let tries = 1; ; tries++) {
    try {
      return await rename(join(staging, "node_modules"), destination);
    } catch (error) {
      if (!["ENOTEMPTY", "EEXIST"].includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
      await rename(destination, join(staging, `unfinished-${tries}`));
    }
  }
}
