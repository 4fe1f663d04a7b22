import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { type Dev, startInstalledDev } from "../support/dev.ts";
import { CHECKOUT, mnemose, mnemoseInTerminal, scratch, start } from "../support/program.ts";

const SECRET = "open-sesame";

const cwd = scratch();
let dev: Dev;
let shop: string;

beforeAll(async () => {
  cpSync(join(CHECKOUT, "examples/shop"), cwd, {
    recursive: true,
    filter: (path) => !path.endsWith(".mnemose"),
  });
  const service = start(process.execPath, ["service.mjs"], { cwd, env: { SHOP_TOKEN: SECRET, PORT: "0" } });
  shop = String(await service.said("stdout", /http:\S+(?=\n)/));
  edit("origins/shop.yaml", "http://127.0.0.1:8790", shop);
  dev = await startInstalledDev({ cwd });
});

function edit(file: string, from: string, to: string) {
  writeFileSync(join(cwd, file), readFileSync(join(cwd, file), "utf8").replace(from, to));
}

async function succeed(args: string[], options = {}) {
  const { code, stdout, stderr } = await mnemose(args, { cwd, ...options });
  expect(code, stdout + stderr).toBe(0);
  expect(stdout + stderr).not.toContain(SECRET);
  return stdout;
}

const json = async (...args: string[]) => JSON.parse(await succeed([...args, "--json"]));

async function service(id: string) {
  return (await fetch(`${shop}/services/${id}`, { headers: { authorization: `Bearer ${SECRET}` } })).json();
}

/** Requests a change, approves it, and expects it to end in `outcome`. */
async function change(outcome: string, request: string[], ...approval: string[]) {
  const { id } = await json("run", ...request);
  const state = async () => (await json("show", id)).state;
  await expect.poll(state).toBe("AWAITING_APPROVAL");
  await succeed(["approve", id, "--yes", ...approval]);
  await expect.poll(state).toBe(outcome);
}

test("what init lays out validates, applies and runs as it is", async () => {
  const options = { env: { MNEMOSE_PROJECT: join(scratch(), "new") } };
  expect(await succeed(["init"], options)).toContain("+ operations/health.yaml");
  expect(await succeed(["validate"], options)).toBe("The project is valid: 4 resources.\n");
  expect(await succeed(["apply", "--yes"], options)).toContain("Applied version 1");
  expect((await json("run", "health.check", "--wait")).state).toBe("VERIFIED");
});

test("apply changes nothing without consent, nor from an empty or mistyped folder", async () => {
  for (const [args, cause] of [
    [[], "pass --yes"],
    [["--yes", "--project", scratch()], "is not a project"],
    [["--yes", "--allow-empty", "--project", "typo"], "typo: cannot read this folder"],
  ] as const) {
    const { code, stderr } = await mnemose(["apply", ...args], { cwd });
    expect([code, stderr]).toEqual([1, expect.stringContaining(cause)]);
  }
  expect(await json("apply", "--dry-run")).toMatchObject({
    applied: false,
    version: 1,
    unsetSecrets: [{ name: "shop-token", origin: shop }],
  });
});

test("the shop's README works from top to bottom", async () => {
  expect(await succeed(["apply", "--yes"])).toContain(`the secret shop-token is not set for ${shop}`);
  await succeed(["secret", "set", "shop-token"], { input: `${SECRET}\n` });
  expect(await succeed(["apply"])).toBe("The catalog is up to date.\n");
  expect((await json("run", "service.status", "--target", "checkout", "--wait")).state).toBe("VERIFIED");

  const scale = (replicas: number) => [
    "service.scale",
    "--target",
    "checkout-staging",
    "--input",
    JSON.stringify({ replicas }),
  ];
  await change("VERIFIED", scale(2));
  expect(await succeed(["catalog"])).toMatch(/service\.scale +mutating .* staging: 1 of 2 verified runs/);
  await change("VERIFIED", scale(3));
  expect(await succeed(["catalog"])).toContain("staging: earned");
  expect((await json("run", ...scale(4), "--wait")).state).toBe("VERIFIED");
  expect(await service("checkout-staging")).toMatchObject({ replicas: 4 });

  await change("ROLLED_BACK", [
    "service.release",
    "--target",
    "checkout",
    "--input",
    '{"version": "1.5.0-broken"}',
  ]);
  await change("VERIFIED", ["carts.purge", "--target", "checkout"], "--confirm", "checkout");
  expect(await service("checkout")).toMatchObject({ version: "1.4.0", healthy: true, carts: 0 });
  expect(dev.output.stdout + dev.output.stderr).not.toContain(SECRET);
});

test("apply shows each field that changes, and warns of a lowered risk", async () => {
  edit("operations/purge.yaml", "destructive", "mutating");
  edit("policies/scale-staging.yaml", "maximum: 5", "maximum: 6");
  expect(await succeed(["apply", "--dry-run"])).toMatchInlineSnapshot(`
    "  ~ change operation carts.purge (may loosen the rules)
          risk: "destructive" → "mutating"
      ~ change policy scale-staging (may loosen the rules)
          autonomy.input.properties.replicas.maximum: 5 → 6

    2 changes, of which 2 may loosen the rules.
    warning: operation carts.purge: its risk is lowered from destructive to mutating
    warning: policy scale-staging: service.scale may run unattended in staging once 2 approved runs verify
    "
  `);
});

test("a secret is typed unseen, is never an argument, and can be removed", async () => {
  const typed = await mnemoseInTerminal(["secret", "set", "spare", "--origin", "shop"], {
    cwd,
    input: SECRET,
  });
  const given = await mnemose(["secret", "set", "spare", SECRET], { cwd });
  expect([typed.code, given.code]).toEqual([0, 1]);
  expect(typed.stdout + given.stderr).not.toContain(SECRET);
  await json("secret", "remove", "shop-token");
  expect(await json("secret", "list")).toEqual([{ name: "spare", origin: shop, setAt: expect.any(String) }]);
});

test("validate gives programs each error with its place", async () => {
  edit("targets/checkout.yaml", "origin: shop", "origin: shpo");
  const { code, stdout } = await mnemose(["validate", "--json"], { cwd });
  const message = 'origin: there is no origin named "shpo"; did you mean "shop"?';
  expect([code, JSON.parse(stdout)]).toEqual([
    1,
    { valid: false, errors: [{ file: "targets/checkout.yaml", line: 7, column: 9, message }] },
  ]);
});
