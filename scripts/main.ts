import { Failure, reportFailure } from "./bootstrap/failure.js";
import { handOver } from "./bootstrap/signals.js";
import { dist } from "./build/dist.ts";
import { MNEMOSE } from "./build/host.ts";
import { CHECKOUT } from "./checkout.ts";
import { bench } from "./commands/bench.ts";
import { devWrangler } from "./commands/dev-wrangler.ts";
import { lint } from "./commands/lint.ts";
import { pack } from "./commands/pack.ts";
import { test } from "./commands/test.ts";
import { perform } from "./steps/perform.ts";

async function main([command, ...args]: string[]): Promise<void> {
  switch (command) {
    case "build":
      refuse(args);
      await perform(dist);
      return console.error(`${MNEMOSE} is up to date.`);
    case "pack":
      return pack();
    case "mnemose":
      await perform(dist);
      return handOver(MNEMOSE, args);
    case "dev-wrangler":
      return devWrangler(args);
    case "test":
      return test(args);
    case "lint":
      return lint(args);
    case "bench":
      return bench(args);
    default:
      throw new Failure(`there is no command "${command ?? ""}"`, { help: "`npm run` lists them" });
  }
}

function refuse(args: string[]): void {
  if (args.length > 0) throw new Failure(`the build takes no arguments, but was given: ${args.join(" ")}`);
}

process.chdir(CHECKOUT);
await main(process.argv.slice(2)).catch(reportFailure);
