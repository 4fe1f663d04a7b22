// Checks that the packaged binary suits this machine, and prints the Node that it should use.

import { existsSync, readFileSync } from "node:fs";
import { Failure, reportFailure } from "../bootstrap/failure.js";
import { findNodeForWrangler } from "../bootstrap/node.js";

const PLATFORM = new URL("../../dist/platform.json", import.meta.url);
const NEED_WRANGLER = ["dev", "plan", "install", "verify", "rollback", "backup", "restore", "destroy"];
const ONLY_PRINT = ["--help", "-h", "--version", "-V"];

function requireSuitableBinary() {
  if (!existsSync(PLATFORM)) {
    throw new Failure("this copy of Mnemose has not been built", {
      help: "in a checkout, run `npm run build`; otherwise install it again without --ignore-scripts",
    });
  }
  const { os, cpu } = JSON.parse(readFileSync(PLATFORM, "utf8"));
  if (os === process.platform && cpu === process.arch) return;
  throw new Failure(
    `this package was built for ${os} on ${cpu}, but this machine is ${process.platform} on ${process.arch}`,
    {
      help: "install Mnemose from its git URL, which builds it here, or use a package made on such a machine",
    },
  );
}

/** @param {string[]} args */
async function launch(args) {
  requireSuitableBinary();
  const needsNode = NEED_WRANGLER.includes(args[0] ?? "") && !args.some((arg) => ONLY_PRINT.includes(arg));
  console.log(process.env.MNEMOSE_NODE || (needsNode ? await findNodeForWrangler() : process.execPath));
}

launch(process.argv.slice(2)).catch(reportFailure);
