import type { Step } from "../steps/step.ts";
import { mnemose } from "./host.ts";
import { release } from "./release.ts";
import { harness, nodeLink, runtimePackages } from "./runtime.ts";

/** Everything in dist/. */
export const dist: Step[] = [release, mnemose, harness, runtimePackages, nodeLink];
