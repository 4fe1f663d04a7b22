import type { Step } from "../steps/step.ts";
import { mnemose } from "./host.ts";
import { platform } from "./platform.ts";
import { release } from "./release.ts";
import { harness, nodeLink, runtimePackages } from "./runtime.ts";

/** What goes into the npm package, which has wrangler and Miniflare as dependencies. */
export const packaged: Step[] = [release, mnemose, platform, harness];

/** Everything in dist/. */
export const dist: Step[] = [...packaged, runtimePackages, nodeLink];
