import { dist } from "../build/dist.ts";
import { seedSql } from "../build/host.ts";
import { npmProgram } from "../checkout.ts";
import type { Step } from "../steps/step.ts";
import { ansible } from "../tools/ansible.ts";
import { wasmBindgen } from "../tools/bundlers.ts";
import { guestImage, guestObstacle } from "../tools/guest.ts";
import { debianMirror, pythonMirror } from "../tools/mirrors.ts";
import { moto } from "../tools/moto.ts";
import { packages } from "../tools/packages.ts";
import { rust } from "../tools/rust.ts";
import { findChromium, nextest, wasmPack } from "../tools/test-runners.ts";
import { type Check, runChecks } from "./checks.ts";
import { QUIET_WRANGLER } from "./dev-wrangler.ts";

const RUN_ANSIBLE = "binary(/^(ansible|inventory)$/)";
const CALL_CLOUDS = "binary(=clouds)";

export async function test(names: string[]): Promise<void> {
  const chromium = findChromium();
  const noAnsible = await ansible.obstacle();
  const noMoto = await moto.obstacle();
  return runChecks(
    [
      vitest("scripts", "scripts"),
      vitest("console", "console"),
      vitest("harness", "infra/harness"),
      { ...vitest("e2e", "tests", "--project", "e2e"), needs: [packages, seedSql, ...dist] },
      {
        ...vitest("clouds", "tests", "--project", "clouds"),
        needs: [packages, moto, ...dist],
        obstacle: noMoto,
      },
      {
        ...vitest("browser", "tests", "--project", "browser"),
        needs: [packages, ...dist],
        env: { ...QUIET_WRANGLER, MNEMOSE_CHROMIUM: chromium },
        obstacle: chromium ? undefined : "it needs Chromium: put `chromium` on PATH, or set MNEMOSE_CHROMIUM",
      },
      {
        ...vitest("servers", "tests", "--project", "servers"),
        needs: [packages, ansible, guestImage, ...dist],
        obstacle: guestObstacle() ?? noAnsible,
      },
      {
        ...vitest("hosting", "tests", "--project", "hosting"),
        needs: [packages, ansible, debianMirror, pythonMirror, ...dist],
        obstacle: guestObstacle() ?? noAnsible,
      },
      {
        name: "playbooks",
        needs: [],
        command: ["python3", "-B", "-m", "unittest", "discover", "--start-directory", "tests/playbooks"],
        obstacle: noAnsible,
      },
      // Those that run cargo come last, so that Clippy can have its folder meanwhile.
      rustTests("rust", `not (${RUN_ANSIBLE} or ${CALL_CLOUDS})`, noAnsible ? [] : [ansible]),
      { ...rustTests("ansible", RUN_ANSIBLE, [ansible]), obstacle: noAnsible },
      { ...rustTests("providers", CALL_CLOUDS, [packages, moto]), obstacle: noMoto },
      {
        name: "wasm32",
        needs: [rust, wasmPack, wasmBindgen],
        command: ["wasm-pack", "test", "--node", "--mode", "no-install", "shared/domain", "--locked"],
      },
      { ...vitest("package", "tests", "--project", "package"), needs: [packages, ...dist] },
    ],
    names,
  );
}

function rustTests(name: string, filter: string, tools: Step[]): Check {
  return {
    name,
    needs: [rust, nextest, ...tools],
    command: ["cargo", "nextest", "run", "--workspace", "--locked", "--filterset", filter],
  };
}

function vitest(name: string, root: string, ...options: string[]): Check {
  return {
    name,
    needs: [packages],
    command: [npmProgram("vitest"), "run", "--root", root, ...options],
    env: QUIET_WRANGLER,
  };
}
