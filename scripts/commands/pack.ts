import { rm } from "node:fs/promises";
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
  // Only now, when npm has long finished unpacking into that folder.
  const emptied = emptiedGlobalFolder();
  if (emptied) await perform([refill(emptied)]);
}

function refill(folder: string): Step {
  return {
    title: "Put back wrangler and Miniflare",
    needs: [packages],
    async perform({ run }) {
      await rm(join(folder, "node_modules"), { recursive: true, force: true });
      await copyRuntimePackages(folder, run);
    },
  };
}
