// The path of docs/hosting.md, through the built binary, the gateway and an executor, on two bare Debian guests.
// Each story goes on from where the one before it ended.

import { beforeAll, describe } from "vitest";
import { changing } from "./changing.ts";
import { ending } from "./ending.ts";
import { preparing } from "./preparing.ts";
import { provisioning } from "./provisioning.ts";
import { releasing } from "./releasing.ts";
import { setUp } from "./set-up.ts";
import { type Stage, stageOf } from "./stage.ts";
import { suspending } from "./suspending.ts";

let stage: Stage;

beforeAll(async () => {
  const { pair, admin, folder } = await setUp();
  stage = await stageOf(pair, admin, folder);
});

for (const [title, story] of Object.entries({
  preparing,
  provisioning,
  releasing,
  suspending,
  changing,
  ending,
})) {
  describe(title, () => story(() => stage));
}
