import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { type Dev, startDev } from "../support/dev.ts";
import { gatewayAt } from "../support/gateway.ts";
import { mnemose, mnemoseInTerminal, readJson, scratch } from "../support/program.ts";

const backup = join(scratch(), "backup");
let dev: Dev;
let pinged: string;

beforeAll(async () => {
  dev = await startDev();
  pinged = (await gatewayAt(dev.apiUrl, dev.token).ping()).id;
  expect((await dev.mnemose(["backup", backup])).code).toBe(0);
});

test("after a restore into a running dev, dev.json works, and a void saved login is asked past", async () => {
  const laptop = scratch();
  expect((await mnemose(["login", dev.apiUrl], { cwd: laptop, input: `${dev.token}\n` })).code).toBe(0);
  const restored = await dev.mnemose(["restore", backup, "--yes"]);
  expect(restored.code, restored.stderr).toBe(0);

  const { token, env } = readJson(dev.dataDir, "dev.json");
  expect(token).not.toBe(dev.token);
  expect(env).toEqual({ ...dev.env, MNEMOSE_TOKEN: token });
  expect((await mnemose(["whoami"], { cwd: dev.cwd })).stdout).toContain("root");

  const typed = { cwd: laptop, env: { MNEMOSE_URL: dev.apiUrl }, input: token };
  expect((await mnemoseInTerminal(["unfreeze"], typed)).stdout).toContain(`Unfrozen at ${dev.apiUrl}`);
});

test("a dev whose database has vanished advises --restore, which brings it back", async () => {
  await dev.account.call("DELETE", `d1/database/${(await dev.account.database("mnemose-dev")).uuid}`);
  await dev.stop();
  const { code, stderr } = await mnemose(["dev", "--port", "0"], { cwd: dev.cwd });
  expect([code, stderr]).toEqual([1, expect.stringMatching(/vanished.* dev .*--restore FOLDER/s)]);

  dev = await startDev({ cwd: dev.cwd, flags: ["--restore", backup] });
  expect((await gatewayAt(dev.apiUrl, dev.token).command(pinged)).state).toBe("VERIFIED");
  await dev.said("stdout", /unfreeze --login /);
  const unfrozen = await mnemose(["unfreeze", "--login", join(dev.dataDir, "dev.json")], { cwd: scratch() });
  expect(unfrozen.stdout).toContain(`Unfrozen at ${dev.apiUrl}`);
});
