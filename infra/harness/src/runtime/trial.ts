import { setTimeout as sleep } from "node:timers/promises";
import type { Program } from "../account/model.ts";
import { describe } from "../log.ts";
import { createMiniflare, discard } from "./instance.ts";
import { outboundWorker } from "./outbound.ts";
import { type Surroundings, workerOptions } from "./worker-options.ts";

/** Cloudflare allows one second of CPU. This is wall time, on a machine that may be busy. */
const START_LIMIT_MS = 20_000;

const INSPECTOR = "harness-inspector.js";

export type Trial = { handlers: string[] } | { failure: string };

function inspector(mainModule: string): string {
  const specifier = JSON.stringify(`./${mainModule}`);
  return `
import * as main from ${specifier};
export * from ${specifier};
const worker = typeof main.default === "function" ? main.default.prototype : main.default;
const events = ["fetch", "scheduled", "queue", "email", "tail"];
export default { fetch: () => Response.json(events.filter((name) => typeof worker?.[name] === "function")) };`;
}

/**
 * Starts a Worker in a workerd of its own, cut off from every resource, to learn whether it starts and which
 * events it handles. One Worker that throws at start-up stops the whole workerd that it is in.
 */
export async function tryOut(
  name: string,
  program: Program,
  { code, native }: Pick<Surroundings, "code" | "native">,
): Promise<Trial> {
  const digest = code.putModule(Buffer.from(inspector(program.main_module)));
  const inspected: Program = {
    ...program,
    main_module: INSPECTOR,
    modules: [{ name: INSPECTOR, type: "esm", digest }, ...program.modules],
  };
  const isolated = { code, native, storeOf: () => undefined, isRunning: () => false };
  const worker = workerOptions(name, inspected, isolated);

  const output: string[] = [];
  const miniflare = createMiniflare([outboundWorker(), worker], { onOutput: (line) => output.push(line) });
  const inspect = async (): Promise<Trial> => {
    // Addressing the Worker by name also skips its static assets.
    const response = await miniflare.dispatchFetch("http://trial/", {
      headers: { "MF-Route-Override": name },
    });
    return { handlers: (await response.json()) as string[] };
  };
  try {
    const tooSlow = sleep(
      START_LIMIT_MS,
      { failure: "Script startup exceeded CPU time limit." },
      { ref: false },
    );
    return await Promise.race([inspect(), tooSlow]);
  } catch (error) {
    return { failure: output.join("\n").replaceAll(/^service \S+ /gm, "") || describe(error) };
  } finally {
    await discard(miniflare);
  }
}
