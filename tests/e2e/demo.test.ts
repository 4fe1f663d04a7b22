import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { graphql } from "../support/dev.ts";
import { MNEMOSE, mnemose, readJson, scratch, start } from "../support/program.ts";

test("the demo really runs the example, signs in once by its link, and leaves nothing running", async () => {
  const cwd = scratch();
  const dev = start(MNEMOSE, ["dev", "--demo", "--port", "0"], { cwd });
  const [, code] = await dev.said("stdout", /sign-in#code=(\w+)\n/);
  await expect.poll(() => readJson(cwd, ".mnemose-demo/dev.json")).toBeDefined();
  const { apiUrl, token } = readJson(cwd, ".mnemose-demo/dev.json");

  const query = `{
    commands(filter: { actor: "on-call-agent" }) { nodes { state gate { licence { policy } } } }
    catalog { document }
    platform { installReport }
  }`;
  const { commands, catalog, platform } = (await graphql(apiUrl, query, { token })).data;
  expect(commands.nodes.reverse().map(({ state, gate }) => gate.licence?.policy ?? state)).toEqual([
    ...["VERIFIED", "VERIFIED", "VERIFIED", "scale-staging"],
    ...["ROLLED_BACK", "AWAITING_APPROVAL", "AWAITING_APPROVAL"],
  ]);
  expect(platform.installReport).toEqual(readJson(cwd, ".mnemose-demo/install-report.json"));

  const redeem = () => graphql(apiUrl, `mutation { redeemSignInCode(code: "${code}") { member { name } } }`);
  expect((await redeem()).data.redeemSignInCode.member.name).toBe("root");
  expect((await redeem()).errors[0].extensions.code).toBe("UNAUTHENTICATED");

  const shop = catalog.document.origins[0].url;
  expect((await fetch(shop)).status).toBe(401);
  await dev.stop("SIGKILL");
  await expect(fetch(shop)).rejects.toThrow();
});

test("the demo refuses a data folder that holds another install", async () => {
  const cwd = scratch();
  mkdirSync(join(cwd, "mine/cloudflare"), { recursive: true });
  writeFileSync(join(cwd, "mine/dev.lock"), "");
  const { code, stderr } = await mnemose(["dev", "--demo", "--port", "0", "--data-dir", "mine"], { cwd });
  expect([code, stderr]).toEqual([1, expect.stringContaining("is not a demo")]);
});
