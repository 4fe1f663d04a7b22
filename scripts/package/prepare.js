// `prepare` is the only script that npm runs both for `npm pack` and for an install from git. But it
// also follows every `npm install` and `npm ci` in the checkout, which must build nothing.

import { realpathSync } from "node:fs";
import { isAbsolute } from "node:path";
import { undoGlobalLink } from "./global-install.js";

// npm names the folder here only when it is about to pack it.
const packed = process.env.npm_package_resolved ?? "";

if (isAbsolute(packed) && realpathSync(packed) === process.cwd()) {
  // The build runs `npm ci`, which must neither come back here nor take on the outer command's options.
  for (const name of ["package_resolved", "config_global", "config_location", "config_dry_run"]) {
    delete process.env[`npm_${name}`];
  }
  await import("../enter.js");
} else {
  undoGlobalLink();
}
