// The built binary, ansible-core, and SSH to a Debian guest. The stories share one install and one guest, and
// run side by side, each as a tenant of its own, so that none waits idly for a lease to run out.

import { beforeAll, describe, expect, test } from "vitest";
import { clientAt } from "../support/client.ts";
import { startDev } from "../support/dev.ts";
import { startGuest } from "../support/guest.ts";
import { mnemose, scratch } from "../support/program.ts";
import { adoption } from "./adoption.ts";
import { crashes } from "./crashes.ts";
import { guards } from "./guards.ts";
import { healing } from "./healing.ts";
import { service, serviceBinds } from "./service.ts";
import { type Stage, stageOf, UNITS } from "./stage.ts";
import { starters } from "./starters.ts";

let stage: Stage;
let withoutTheFlag: Awaited<ReturnType<typeof mnemose>>;

beforeAll(async () => {
  const [wary, guest] = await Promise.all([startDev(), startGuest({ files: UNITS, binds: serviceBinds() })]);
  const { env } = await clientAt(wary.apiUrl, wary.token).newMember("too-early", "executor");
  withoutTheFlag = await mnemose(["executor", "--repository", scratch(), "--state-dir", scratch()], {
    cwd: scratch(),
    env,
  });
  await wary.stop();
  stage = await stageOf(await startDev({ cwd: wary.cwd, flags: ["--allow-executors"] }), guest);
});

test("dev turns an executor away unless it is started with --allow-executors", () => {
  expect(withoutTheFlag).toMatchObject({ code: 1, stderr: expect.stringContaining("--allow-executors") });
});

for (const [title, story] of Object.entries({ healing, crashes, adoption, starters, guards, service })) {
  describe.concurrent(title, () => {
    describe("in turn", { concurrent: false }, () => story(() => stage));
  });
}
