import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { type Dev, startInstalledDev } from "../support/dev.ts";
import { MNEMOSE, mnemose, readJson, scratch, start } from "../support/program.ts";
import { wiretap } from "../support/wiretap.ts";

let dev: Dev;

beforeAll(async () => {
  dev = await startInstalledDev();
});

const causes = (stderr: string) =>
  [...stderr.matchAll(/^error: (.*)\n {2}help: /gm)].map(([, cause]) => cause);

test("every problem is named at once, each with its remedy, and the report says so", async () => {
  const cwd = scratch();
  const { code, stderr } = await mnemose(["install", "--env", "My_Env"], {
    cwd,
    env: { MNEMOSE_PROFILE: "big" },
  });
  expect(code).toBe(1);
  expect(causes(stderr)).toEqual([
    `the environment name "My_Env" holds 'M', which Cloudflare refuses in a name`,
    "PULUMI_CONFIG_PASSPHRASE is not set",
    'there is no profile "big"',
    "CLOUDFLARE_API_TOKEN is not set",
    "CLOUDFLARE_ACCOUNT_ID is not set",
  ]);
  expect(stderr).toContain("Nothing was changed.");
  expect(readJson(cwd, "install-report.json")).toMatchObject({
    status: "fail",
    changes: 0,
    phases: [{ name: "preflight", status: "fail" }],
  });
});

test("missing tools are named beside a bad token", async () => {
  const cwd = scratch();
  cpSync(MNEMOSE, join(cwd, "bin/mnemose"));
  const env = { ...dev.env, PATH: cwd, CLOUDFLARE_API_TOKEN: "wrong-token" };
  const { stderr } = await start(join(cwd, "bin/mnemose"), ["install"], { cwd, env }).ended;
  const expected = [
    /^Node is not installed/,
    /^wrangler is missing/,
    /^the release is incomplete/,
    /not accept the API token/,
  ];
  expect(causes(stderr)).toEqual(expected.map((cause) => expect.stringMatching(cause)));
  expect(stderr).not.toContain("wrong-token");
});

test.each([
  ["another account", [], { CLOUDFLARE_ACCOUNT_ID: "0".repeat(32) }, /account 0{32}/],
  [
    "a wrong passphrase",
    [],
    { PULUMI_CONFIG_PASSPHRASE: "guess" },
    /does not open this environment's secrets/,
  ],
  ["an unknown location", ["--location", "mars"], {}, /no location "mars"/],
  [
    "a report that cannot be written",
    ["--env", "new", "--report", "no/such.json"],
    {},
    /cannot write no\/such/,
  ],
])("%s changes nothing", async (_, flags, env, cause) => {
  const tap = await wiretap(dev.env);
  const { code, stderr } = await dev.mnemose(["install", "--yes", ...flags], { ...tap.env, ...env });
  expect([code, stderr]).toEqual([1, expect.stringMatching(cause)]);
  expect(tap.writes()).toEqual([]);
});

test("a .env file saved on Windows gives the same passphrase as the shell, `$` and all", async () => {
  const passphrase = "pa$sword $HOME = #1";
  const cwd = scratch();
  const { PULUMI_CONFIG_PASSPHRASE: _, ...rest } = dev.env;
  const lines = Object.entries(rest).map(([name, value]) => `export ${name}="${value}" # from dev.json`);
  writeFileSync(
    join(cwd, ".env"),
    ["\ufeff# Mnemose", ...lines, `PULUMI_CONFIG_PASSPHRASE = "${passphrase}"`].join("\r\n"),
  );
  expect((await mnemose(["install", "--env", "dotenv", "--yes"], { cwd })).code).toBe(0);

  const verify = (text) => dev.mnemose(["verify", "--env", "dotenv"], { PULUMI_CONFIG_PASSPHRASE: text });
  expect([(await verify(passphrase)).code, (await verify("pa  = #1")).code]).toEqual([0, 1]);
});

test("a faulty .env line is named, and its value is not shown", async () => {
  const cwd = scratch();
  writeFileSync(join(cwd, ".env"), "\nPULUMI_CONFIG_PASSPHRASE='hunter2\n");
  const { stderr } = await mnemose(["install"], { cwd });
  expect(causes(stderr)[0]).toBe("./.env, line 2: PULUMI_CONFIG_PASSPHRASE has a quote that is not closed");
  expect(stderr).not.toContain("hunter2");
});
