import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { type Client, clientAt } from "../support/client.ts";
import { TOKEN } from "../support/cloud.ts";
import { type Dev, startInstalledDev } from "../support/dev.ts";
import { gatewayAt } from "../support/gateway.ts";
import { mnemose, mnemoseInTerminal, readJson, scratch } from "../support/program.ts";

const DAY = 86_400_000;

let dev: Dev;
let root: Client;

beforeAll(async () => {
  dev = await startInstalledDev();
  root = clientAt(dev.apiUrl, dev.token);
});

/** Someone's computer, with nothing on it yet. */
function newMachine() {
  const cwd = scratch();
  const file = join(cwd, ".config/mnemose/login.json");
  return {
    cwd,
    file,
    run: (...args: string[]) => mnemose(args, { cwd }),
    typing: (input: string, ...args: string[]) => mnemoseInTerminal(args, { cwd, input }),
    login: (token: string) => mnemose(["login", dev.apiUrl], { cwd, input: `${token}\n` }),
    saved: () => gatewayAt(dev.apiUrl, readJson(file).token),
  };
}

async function loggedIn(token = dev.token) {
  const machine = newMachine();
  const { code, stdout, stderr } = await machine.login(token);
  expect(code, stderr).toBe(0);
  expect(stdout + stderr).not.toMatch(TOKEN);
  return machine;
}

describe("login", () => {
  test("saves another token than the one on stdin, where only its owner can read it", async () => {
    const { file } = await loggedIn();
    expect([statSync(file).mode & 0o777, statSync(dirname(file)).mode & 0o777]).toEqual([0o600, 0o700]);
    expect(readJson(file)).toEqual({ format: 1, apiUrl: dev.apiUrl, token: expect.stringMatching(TOKEN) });
    expect(readFileSync(file, "utf8")).not.toContain(dev.token);
  });

  test("can read and request, but neither administer nor make tokens", async () => {
    const { run } = await loggedIn();
    expect(JSON.parse((await run("whoami", "--json")).stdout)).toMatchObject({
      apiUrl: dev.apiUrl,
      scope: "REQUEST",
      member: { name: "root", role: "ADMIN" },
      tenant: { slug: "system" },
    });
    expect((await run("whoami")).stdout).toMatch(/^root \(admin\) in .*can only read and request/s);
    expect((await run("member", "list")).stdout).toContain("root");
    expect((await run("run", "system.ping", "--input", '{"nonce":"n"}', "--wait")).code).toBe(0);
    for (const args of [
      ["flag", "on", "x"],
      ["token", "create", "--name", "x"],
      ["tenant", "list"],
      ["freeze"],
    ])
      expect(await run(...args)).toMatchObject({
        code: 1,
        stderr: expect.stringContaining("needs your own token"),
      });
  });

  test.each([
    ["unknown", `mnm_${"0".repeat(64)}`, "unknown, expired or revoked"],
    ["malformed", "hunter2", "cannot be right"],
  ])("saves nothing for a token that is %s, and does not repeat it", async (_, token, cause) => {
    const { login, file } = newMachine();
    const { code, stderr } = await login(token);
    expect([code, existsSync(file), stderr]).toEqual([1, false, expect.stringContaining(cause)]);
    expect(stderr).not.toContain(token);
  });

  test("revokes the login that it replaces", async () => {
    const { login, saved } = await loggedIn();
    const earlier = saved();
    await login(dev.token);
    expect([await earlier.admits(), await saved().admits()]).toEqual([false, true]);
  });

  test("ends with the token that made it, by expiry or revocation", async () => {
    const own = await root.json("token", "create", "--name", "brief", "--expires-in", "1h");
    const { saved } = await loggedIn(own.token);
    const { tokenId } = (await saved().ask("{ viewer { tokenId } }")).viewer;
    expect((await root.json("token", "list")).find(({ id }) => id === tokenId).expiresAt).toBe(own.expiresAt);
    await root.json("token", "revoke", own.id);
    expect(await saved().admits()).toBe(false);
  });

  test("is revoked and removed by logout, which may be repeated", async () => {
    const { run, saved, file } = await loggedIn();
    const earlier = saved();
    expect(await run("logout")).toMatchObject({ code: 0, stdout: "Logged out.\n" });
    expect([existsSync(file), await earlier.admits(), await root.api.admits()]).toEqual([false, false, true]);
    expect(await run("logout")).toMatchObject({ code: 0, stdout: "There is no saved login.\n" });
    expect((await run("whoami")).stderr).toContain("no install to talk to");
  });
});

describe("no file decides where a person's token goes", () => {
  test("not the saved login", async () => {
    const { cwd } = await loggedIn();
    const { code, stderr } = await mnemose(["whoami"], { cwd, env: { MNEMOSE_TOKEN: dev.token } });
    expect([code, stderr]).toEqual([1, expect.stringContaining("MNEMOSE_URL is not")]);
  });

  test("not .env", async () => {
    const { cwd, file } = newMachine();
    writeFileSync(join(cwd, ".env"), `MNEMOSE_URL=${dev.apiUrl}\n`);
    const { code, stderr } = await mnemose(["login"], { cwd, input: dev.token });
    expect([code, existsSync(file), stderr]).toEqual([1, false, expect.stringContaining("comes from .env")]);
  });
});

test("login leaves another install's token alone", async () => {
  const env = { MNEMOSE_URL: "https://other.example", MNEMOSE_TOKEN: `mnm_${"0".repeat(64)}` };
  const { code, stderr } = await mnemose(["login", dev.apiUrl], { cwd: scratch(), env, input: dev.token });
  expect(code, stderr).toBe(0);
});

test("on a terminal, the token is asked for unseen, to log in and again to administer", async () => {
  const { typing, file } = newMachine();
  const login = await typing(dev.token, "login", dev.apiUrl);
  expect(login).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/Your token for.*Logged in as root/s),
  });
  const before = readFileSync(file, "utf8");

  const change = await typing(dev.token, "flag", "on", "typed-in");
  expect(change).toMatchObject({ code: 0, stdout: expect.stringMatching(/Your token for.*typed-in +true/s) });
  expect(login.stdout + change.stdout).not.toMatch(TOKEN);
  expect(readFileSync(file, "utf8")).toBe(before);
});

describe("a token", () => {
  test("is printed alone, stored as a hash, and stops at once when revoked", async () => {
    const printed = await root.text("token", "create", "--name", "once");
    expect(printed).toMatch(/^mnm_[0-9a-f]{64}\n$/);
    const holder = clientAt(dev.apiUrl, printed.trim());
    const { tokenId } = await holder.json("whoami");
    const kept = [
      await root.json("token", "list"),
      await dev.account.sql("dev", "SELECT * FROM tokens"),
      await dev.account.sql("dev", "SELECT body FROM receipts"),
    ];
    expect(JSON.stringify(kept)).not.toContain(printed.trim().slice(4));

    expect(await root.refusal("token", "revoke", printed.trim())).toContain("id, not its text");
    expect(await root.json("token", "revoke", tokenId)).toMatchObject({
      name: "once",
      revokedAt: expect.any(String),
    });
    expect(await holder.refusal("whoami")).toContain("revoked");
  });

  test("stops when it expires", async () => {
    const { id, token, expiresAt } = await root.json("token", "create", "--name", "x", "--expires-in", "90d");
    expect((Date.parse(expiresAt) - Date.now()) / DAY).toBeCloseTo(90, 1);
    expect(await gatewayAt(dev.apiUrl, token).admits()).toBe(true);
    await dev.account.sql("dev", "UPDATE tokens SET expires_at = created_at + 1 WHERE id = ?", [id]);
    expect(await gatewayAt(dev.apiUrl, token).admits()).toBe(false);
    expect(await root.refusal("token", "create", "--name", "x", "--expires-in", "0s")).toContain(
      "already have expired",
    );
  });

  test("can be made for a machine, and never for another person", async () => {
    const bot = await root.newMember("bot", "agent");
    const rotated = await root.json("token", "create", "--name", "rotated", "--member", "bot");
    expect(rotated).toMatchObject({ memberId: bot.issued.memberId, role: "AGENT" });
    await root.newMember("person", "operator");
    expect(await root.refusal("token", "create", "--name", "x", "--member", "person")).toContain(
      "acts as another person",
    );

    await root.json("member", "remove", "bot");
    const create = 'mutation ($id: ID) { createToken(input: { name: "x", memberId: $id }) { secret } }';
    expect(await root.api.refusal(create, { id: rotated.memberId })).toMatch(/^NOT_FOUND/);
  });

  test("is seen and revoked only by its holder and the admins", async () => {
    const viewer = await root.newMember("onlooker", "viewer");
    expect(await viewer.json("token", "list")).toMatchObject([{ id: viewer.issued.id }]);
    expect(await viewer.refusal("token", "revoke", (await root.json("whoami")).tokenId)).toContain(
      "no token",
    );
    expect(await viewer.refusal("token", "create", "--name", "x", "--role", "admin")).toContain(
      "only an admin",
    );
    await viewer.json("token", "revoke", viewer.issued.id);
    expect([await viewer.api.admits(), await root.api.admits()]).toEqual([false, true]);
  });
});

describe("a browser session", () => {
  test("counts only with the CSRF header, and from the gateway's own pages", async () => {
    const session = await root.api.signIn();
    const refusal = (headers) => gatewayAt(dev.apiUrl, headers).refusal("{ viewer { scope } }");
    expect(await gatewayAt(dev.apiUrl, session).admits()).toBe(true);
    expect(await refusal({ cookie: session.cookie })).toMatch(/^FORBIDDEN: .*Mnemose-CSRF/);
    expect(await refusal({ ...session, origin: "https://other.example" })).toMatch(
      /^FORBIDDEN: .*another site/,
    );
  });

  test("expires, and is cleared away by a sign-in a day later", async () => {
    const expired = gatewayAt(dev.apiUrl, await root.api.signIn());
    await dev.account.sql("dev", "UPDATE sessions SET created_at = 0, expires_at = 1");
    expect(await expired.admits()).toBe(false);
    await root.api.signIn();
    expect(await dev.account.sql("dev", "SELECT id FROM sessions")).toHaveLength(1);
  });
});
