import { expect, test } from "vitest";
import { CHECKOUT, freePort, mnemose, scratch, start } from "../support/program.ts";

test("the same Workers run a ping under plain `wrangler dev`", async () => {
  const port = await freePort();
  const args = ["scripts/enter.js", "dev-wrangler", "--port", String(port), "--persist-to", scratch()];
  const wrangler = start(process.execPath, args, { cwd: CHECKOUT, env: process.env });
  const url = `http://127.0.0.1:${port}`;
  const health = async () => {
    if (wrangler.child.exitCode !== null) return wrangler.output.stderr;
    return (await fetch(`${url}/health`)).json();
  };
  await expect
    .poll(health, { timeout: 600_000, interval: 250 })
    .toSatisfy((said) => said.status || said.length);
  expect(await health()).toEqual({ status: "pass" });

  const [token] = wrangler.output.stderr.match(/mnm_[0-9a-f]{64}/);
  const env = { MNEMOSE_URL: url, MNEMOSE_TOKEN: token };
  expect((await mnemose(["run", "system.ping", "--wait"], { cwd: scratch(), env })).stdout).toMatch(
    /^VERIFIED/,
  );
  const key = await mnemose(["notification", "key"], { cwd: scratch(), env });
  expect(key.stdout, key.stderr).toMatch(/^whsec_/);
}, 660_000);
