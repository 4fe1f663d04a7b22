import { join } from "node:path";
import { npmProgram } from "../checkout.ts";
import { publish } from "../steps/publish.ts";
import type { Step } from "../steps/step.ts";
import { packages } from "../tools/packages.ts";

export const CONSOLE_BUILD = "console/build";

export const consolePages: Step = {
  title: "Build the console",
  needs: [packages],
  product: {
    inputs: ["console", "tsconfig.base.json", "package-lock.json", "scripts/build/console.ts"],
    except: [CONSOLE_BUILD],
    outputs: [CONSOLE_BUILD],
  },
  async perform({ run, scratch }) {
    const staged = join(scratch, "build");
    await run(npmProgram("vite"), ["build", "--outDir", staged], {
      cwd: "console",
      env: { NODE_ENV: "production" },
    });
    await publish(staged, CONSOLE_BUILD);
  },
};
