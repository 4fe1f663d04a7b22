// Every npm script starts here, on whatever Node the machine has and before any package is
// installed. So this file and bootstrap/ are plain JavaScript that needs only the standard library.

import { fileURLToPath } from "node:url";
import { reportFailure } from "./bootstrap/failure.js";
import { findNode } from "./bootstrap/node.js";
import { handOver } from "./bootstrap/signals.js";

const main = fileURLToPath(new URL("main.ts", import.meta.url));

findNode()
  .then((node) => handOver(node, ["--disable-warning=ExperimentalWarning", main, ...process.argv.slice(2)]))
  .catch(reportFailure);
