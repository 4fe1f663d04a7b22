// One environment is backed up, destroyed, installed and restored, beside a near namesake in a crowded account.

import { appendFileSync, cpSync, existsSync, readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { type Cloud, type Run, startCloud } from "../support/cloud.ts";
import { crowd } from "../support/crowd.ts";
import { everythingIn } from "../support/files.ts";
import { asRootOf, type Gateway, gatewayAt } from "../support/gateway.ts";
import { scratch } from "../support/program.ts";

const OTHERS = 250;
const ADMIN = ["--admin", "ops@example.com"];
const [CONFIG, SESSIONS] = ["mnemose-config-dev", "mnemose-sessions-dev"];
const ASSETS = "mnemose-assets-dev";
const OVERDUE = crypto.randomUUID();

const AWKWARD = [
  "two\nlines\r\n",
  "back\\slash, and \\n as written",
  `'; DROP TABLE notes; --"`,
  "é🙂\t",
  "007",
  "",
];
const BYTES = Uint8Array.from({ length: 256 }, (_, byte) => byte);
const DESCRIBED = { ContentType: "image/x-test", CacheControl: "no-store", Metadata: { owner: "ops" } };

// The table that refers sorts before the one that it refers to, and the trigger must not fire during a restore.
const SCHEMA = `
  CREATE TABLE notes (id INTEGER PRIMARY KEY AUTOINCREMENT, body TEXT, extra);
  CREATE TABLE note_log (note INTEGER NOT NULL REFERENCES notes (id), said TEXT DEFAULT 'a;\\b');
  CREATE TRIGGER notes_are_logged AFTER INSERT ON notes BEGIN INSERT INTO note_log (note) VALUES (new.id); END;
  INSERT INTO notes (extra) VALUES (x'00ff0a'), (9007199254740993), (0.1 + 0.2), (1.0), ('nul' || char(0) || 'inside');`;

let cloud: Cloud;
let r2: Awaited<ReturnType<Cloud["r2"]>>;
let zone: string;
let neighbour: Gateway;
let withoutDev: object;
let oldRoot: Gateway;
let original: Awaited<ReturnType<typeof data>>;
let organised: Awaited<ReturnType<typeof organisation>>;
let oldSession: Record<string, string>;
let unfinished: string;
let backup: string;
let pingedBefore: string[];

const sql = (text: string, params: string[] = []) => cloud.account.sql("dev", text, params);
const everyName = async () => ({ ...(await cloud.account.names()), ...(await cloud.account.namesIn(zone)) });
const value = async (title: string, key: string) =>
  cloud.account.send("GET", await cloud.account.valuePath(title, key));

/** What users stored, read in forms that lose nothing on the way. */
async function data() {
  const { id } = await cloud.account.namespace(CONFIG);
  const { ContentType, CacheControl, Metadata } = await r2.client.headObject({
    Bucket: ASSETS,
    Key: "a b/é+%.bin",
  });
  return {
    schema: await sql("SELECT type, name, sql FROM sqlite_schema WHERE name NOT GLOB '_cf_*' ORDER BY name"),
    notes: await sql("SELECT id, body, typeof(extra), quote(extra), hex(extra) FROM notes ORDER BY id"),
    log: await sql("SELECT * FROM note_log ORDER BY note"),
    sequence: await sql("SELECT seq FROM sqlite_sequence WHERE name = 'notes'"),
    keys: await cloud.account.call("GET", `storage/kv/namespaces/${id}/keys?prefix=user`),
    value: Buffer.from(await (await value(CONFIG, "user/a b?é")).arrayBuffer()).toString("hex"),
    initializedAt: await cloud.account.setting("dev", "system:initialized_at"),
    objects: await r2.contents(ASSETS),
    described: { ContentType, CacheControl, Metadata },
    key: cloud
      .workerSecrets()
      .filter(({ worker }) => worker.endsWith("-dev"))
      .map(({ text }) => text),
  };
}

/** The tenants and what is theirs, less what a restore changes on purpose. */
async function organisation() {
  const all = (table: string) => sql(`SELECT * FROM ${table} ORDER BY 1, 2`);
  return {
    tenants: (await all("tenants")).map(({ frozen: _, ...tenant }) => tenant),
    members: (await all("principals")).map(({ status: _, ...member }) => member),
    flags: (await all("feature_flags")).filter(({ key }) => key !== "self-registration"),
    listings: await all("listings"),
    artifacts: await all("artifacts"),
    projects: await all("cloud_projects"),
  };
}

async function organise(apiUrl: string) {
  const name = { name: AWKWARD[2] };
  const { issueTenantAdminToken } = await oldRoot.ask(
    `mutation ($name: String!) {
      createTenant(input: { slug: "acme", name: $name, tier: TEAM }) { id }
      issueTenantAdminToken(tenant: "acme", name: $name) { secret }
      publishArtifact(input: { key: "aws", provider: "aws", name: $name }) { key }
      addMember(input: { serviceToken: "ci.access", role: AGENT }) { id }
      setFeatureFlag(key: "self-registration", enabled: true) { key }
    }`,
    name,
  );
  await gatewayAt(apiUrl, issueTenantAdminToken.secret).ask(
    `mutation ($name: String!) {
      addMember(input: { email: "ana@example.com", name: $name, role: OPERATOR }) { id }
      setFeatureFlag(key: "beta", enabled: true) { key }
      installArtifact(key: "aws") { key }
      delegateCloudProject(provider: "aws", projectId: $name) { id }
      disableArtifact(key: "aws") { key }
    }`,
    name,
  );
}

async function storeData() {
  const { call, namespace, valuePath } = cloud.account;
  await sql(SCHEMA);
  for (const text of [...AWKWARD, "deleted"]) await sql("INSERT INTO notes (body) VALUES (?)", [text]);
  await sql(
    "DELETE FROM note_log WHERE note = (SELECT max(id) FROM notes); DELETE FROM notes WHERE body = 'deleted'",
  );
  const entry = { key: "user/a b?é", value: Buffer.from(BYTES).toString("base64"), base64: true };
  const traits = { metadata: { note: AWKWARD[0] }, expiration: Math.round(Date.now() / 1000) + 86_400 };
  await call("PUT", `storage/kv/namespaces/${(await namespace(CONFIG)).id}/bulk`, [{ ...entry, ...traits }]);
  await call("PUT", await valuePath(SESSIONS, "session:old"), "signed in");
  await r2.client.putObject({ Bucket: ASSETS, Key: "a b/é+%.bin", Body: BYTES, ...DESCRIBED });
}

/** A command whose message is lost and that the sweep leaves alone, so that it stays unfinished. */
async function strandCommand() {
  const { call, pause, queue } = cloud.account;
  await pause("mnemose-commands-dev", true);
  const id = await oldRoot.requestPing();
  await sql("UPDATE commands SET due_at = NULL WHERE id = ?", [id]);
  const path = `queues/${(await queue("mnemose-commands-dev")).queue_id}`;
  await vi.waitUntil(async () => (await call("GET", `${path}/metrics`)).backlog_count > 0, 30_000);
  await call("POST", `${path}/purge`, { delete_messages_permanently: true });
  await pause("mnemose-commands-dev", false);
  return id;
}

beforeAll(async () => {
  cloud = await startCloud();
  r2 = await cloud.r2();
  zone = await cloud.addZone("example.com");
  await crowd(cloud, { id: zone, name: "example.com" }, OTHERS);
  Object.assign(cloud.variables, { CLOUDFLARE_ZONE_ID: zone, MNEMOSE_ENV: "dev" });
  neighbour = asRootOf(await cloud.must(["install", "--yes", "--env", "dev2", ...ADMIN]));
  withoutDev = await everyName();
  const installed = await cloud.must(["install", "--yes", ...ADMIN]);
  oldRoot = asRootOf(installed);
  oldSession = await oldRoot.signIn();
  expect(await gatewayAt(installed.report.apiUrl, oldSession).admits()).toBe(true);
  await organise(installed.report.apiUrl);
  organised = await organisation();
  await storeData();
  unfinished = await strandCommand();
  original = await data();
});

test(`an install is found whole among ${OTHERS} other resources of each kind`, async () => {
  for (const names of Object.values(withoutDev)) expect(names.length).toBeGreaterThan(OTHERS);
  expect(await cloud.plan()).toEqual({});
});

describe("a backup", () => {
  test("is taken while commands are being written", async () => {
    const pinged = [(await oldRoot.ping(AWKWARD[1])).id];
    pingedBefore = [...pinged];
    // One whole command is written after every call that the backup makes to a store, and more in between.
    let isTaken = false;
    const writing = (async () => {
      while (!isTaken) pinged.push((await oldRoot.ping()).id);
    })();
    const afterCall = async ({ path }) => {
      if (/\/d1\/database\/|\/namespaces\//.test(path)) pinged.push(await oldRoot.requestPing());
    };
    const { stdout } = await cloud
      .must(["backup", join(scratch(), "the backup"), "--json"], { afterCall })
      .finally(() => {
        isTaken = true;
        return writing;
      });
    backup = JSON.parse(stdout).folder;

    expect(pinged.length).toBeGreaterThan(3);
    expect(statSync(backup).mode & 0o077).toBe(0);
    cloud.expectNoSecret(everythingIn(backup));
  });

  test("never goes into a folder that exists", async () => {
    const before = everythingIn(backup);
    expect(await cloud.refusal(["backup", backup])).toContain("exists");
    expect(everythingIn(backup) === before).toBe(true);
  });

  test("is not restored if it is damaged, or its key cannot be opened", async () => {
    const damaged = join(scratch(), "damaged");
    cpSync(backup, damaged, { recursive: true });
    const files = readdirSync(damaged, { recursive: true }).map((name) => join(damaged, name));
    const [largest] = files
      .filter((file) => statSync(file).isFile())
      .sort((a, b) => statSync(b).size - statSync(a).size);
    appendFileSync(largest, "?");
    expect(await cloud.refusal(["restore", damaged, "--yes"])).toMatch(/damaged|digest/);

    const env = { MNEMOSE_BACKUP_PASSPHRASE: "another passphrase" };
    expect(await cloud.refusal(["restore", backup, "--yes", "--env", "dev2"], { env })).toContain(
      "MNEMOSE_BACKUP_PASSPHRASE does not open the backup's key",
    );
  });
});

describe("destroy", () => {
  test.each([
    [["--yes"], /--confirm dev, and --backup or --no-backup/],
    [["--confirm", "dev"], /--backup or --no-backup/],
    [["--no-backup"], /--confirm dev/],
    [["--confirm", "dev2", "--no-backup"], /the environment is dev, not "dev2"/],
  ])("deletes nothing with only %j", async (flags, cause) => {
    expect(await cloud.refusal(["destroy", ...flags])).toMatch(cause);
  });

  test("backs up when told to, then removes all of dev and nothing of dev2 or anyone else", async () => {
    const folder = scratch();
    await cloud.must(["destroy", "--confirm", "dev", "--backup", "--backup-dir", folder]);
    expect(everythingIn(folder).includes(unfinished)).toBe(true);
    expect(await everyName()).toEqual(withoutDev);
    expect(readdirSync(join(cloud.home, ".mnemose/environments"))).toEqual(["dev2"]);
    expect(await cloud.plan(["--env", "dev2"])).toEqual({});
    await neighbour.ping();
  });

  test("has nothing to do a second time", async () => {
    const { stdout, writes } = await cloud.must(["destroy", "--confirm", "dev", "--no-backup"]);
    expect([stdout, writes]).toEqual([expect.stringContaining("nothing of dev"), []]);
  });
});

/** Whether the cron takes up an event that is overdue. If it does not, the database is left as it was. */
async function cronSweeps() {
  await sql(
    "INSERT INTO events (tenant_id, id, kind, created_at, due_at) SELECT tenant_id, ?1, 'test', 1, 1 FROM installation",
    [OVERDUE],
  );
  await cloud.account.call("POST", "/local/crons/mnemose-agent-dev");
  const [{ resends }] = await sql("DELETE FROM events WHERE id = ?1 RETURNING resends", [OVERDUE]);
  return resends > 0;
}

describe("a restore over a new install, from an empty home folder,", () => {
  const home = scratch();
  let interimRoot: Gateway;
  let restored: Run;
  let root: Gateway;
  const sweptDuringUpload: boolean[] = [];
  const isFrozen = async () => (await root.ask("{ systemTenant { frozen } }")).systemTenant.frozen;

  beforeAll(async () => {
    interimRoot = asRootOf(await cloud.must(["install", "--yes", ...ADMIN], { cwd: scratch() }));
    await interimRoot.ping("written in the interim");
    await cloud.account.putSetting("dev", "user:interim", "goes");
    await cloud.account.call("PUT", await cloud.account.valuePath(SESSIONS, "session:interim"), "signed in");
    await r2.client.putObject({ Bucket: ASSETS, Key: "interim", Body: "goes" });
    const afterCall = async ({ body }) => {
      if (body.includes("DROP TABLE") && body.includes("defer_foreign_keys"))
        sweptDuringUpload.push(await cronSweeps());
    };
    restored = await cloud.must(["restore", backup, "--yes"], { cwd: home, afterCall });
    root = asRootOf(restored);
  });

  test("keeps the cron from writing until it is over", async () => {
    expect([sweptDuringUpload, await cronSweeps()]).toEqual([[false], true]);
  });

  test("first backs up what was there", () => {
    expect(existsSync(join(home, "mnemose-backups"))).toBe(true);
    expect(everythingIn(resolve(home, restored.report.backup)).includes("written in the interim")).toBe(true);
  });

  test("gives back the same rows, keys, objects and install key", async () => {
    expect(original.notes.map(({ body }) => body)).toEqual(expect.arrayContaining(AWKWARD));
    expect(await data()).toEqual(original);
    for (const id of pingedBefore)
      expect((await root.command(id)).evidence.document.input).toEqual({ nonce: AWKWARD[1] });
  });

  test("gives back the tenants with their members, flags, artifacts and cloud projects", async () => {
    for (const rows of Object.values(organised)) expect(rows).not.toEqual([]);
    expect(await organisation()).toEqual(organised);
  });

  test("gives back one moment, in which each command has its receipts and its evidence", async () => {
    const torn = `SELECT id FROM commands WHERE version <> (
      SELECT max(command_version) FROM receipts WHERE command_id = commands.id) OR id NOT IN (
      SELECT command_id FROM receipts WHERE command_id IS NOT NULL)`;
    expect([await sql(torn), await sql("PRAGMA foreign_key_check")]).toEqual([[], []]);
    const verified = await sql("SELECT id FROM commands WHERE state = 'VERIFIED'");
    expect(verified.length).toBeGreaterThan(3);
    for (const { id } of verified) expect((await root.command(id)).evidence.document.commandId).toBe(id);
  });

  test("has its triggers and foreign keys at work", async () => {
    await sql("INSERT INTO notes (body) VALUES ('new')");
    expect(await sql("SELECT note FROM note_log")).toHaveLength(original.log.length + 1);
    await expect(sql("INSERT INTO note_log (note) VALUES (999)")).rejects.toThrow("FOREIGN KEY");
    await expect(sql("DELETE FROM receipts")).rejects.toThrow("append-only");
  });

  test("brings no old authority back", async () => {
    expect([await oldRoot.admits(), await interimRoot.admits()]).toEqual([false, false]);
    for (const key of ["session:old", "session:interim"])
      expect((await value(SESSIONS, key)).status).toBe(404);
    expect((await root.command(unfinished)).state).toBe("INTERRUPTED");
    const { aud } = (await cloud.account.list("access/apps")).find(
      ({ name }) => name === "mnemose-console-dev",
    );
    expect(JSON.parse(await cloud.account.setting("dev", "auth:trusted_audiences"))).toEqual([aud]);
  });

  test("voids browser sessions, and turns self-registration off", async () => {
    expect(await gatewayAt(restored.report.apiUrl, oldSession).admits()).toBe(false);
    expect(await sql("SELECT id FROM sessions")).toEqual([]);
    expect((await root.ask("{ featureFlags { nodes { key enabled } } }")).featureFlags.nodes).toEqual([
      { key: "self-registration", enabled: false },
    ]);
  });

  test("suspends everyone whom Access identifies, until each is confirmed", async () => {
    const env = { MNEMOSE_URL: restored.report.apiUrl, MNEMOSE_TOKEN: restored.rootToken };
    const statuses = async () => {
      const rows = await sql(
        "SELECT coalesce(email, service_token) AS who, status FROM principals WHERE who NOT NULL",
      );
      return Object.fromEntries(rows.map(({ who, status }) => [who, status]));
    };
    expect(await statuses()).toEqual({
      "ops@example.com": "suspended",
      "ana@example.com": "suspended",
      "ci.access": "suspended",
    });
    await cloud.must(["member", "add", "ops@example.com", "--role", "admin"], { env });
    await cloud.must(["tenant", "appoint", "acme", "--email", "ana@example.com"], { env });
    expect(await statuses()).toEqual({
      "ops@example.com": "active",
      "ana@example.com": "active",
      "ci.access": "suspended",
    });
  });

  test("is frozen until root unfreezes it", async () => {
    const env = { MNEMOSE_URL: restored.report.apiUrl, MNEMOSE_TOKEN: restored.rootToken };
    expect(await isFrozen()).toBe(true);
    expect(restored.stdout).toMatch(new RegExp(`MNEMOSE_URL='?${env.MNEMOSE_URL}'? .*mnemose'? unfreeze`));
    expect((await cloud.must(["unfreeze"], { env })).stdout).toContain(`Unfrozen at ${env.MNEMOSE_URL}`);
    expect(await isFrozen()).toBe(false);
    expect((await cloud.must(["freeze"], { env })).stdout).toContain(`Frozen at ${env.MNEMOSE_URL}`);
    expect(await isFrozen()).toBe(true);
  });
});

test("a restore makes stores that have vanished anew, and binds the Workers to them", async () => {
  const { call, database, namespace } = cloud.account;
  await call("DELETE", `d1/database/${(await database("mnemose-dev")).uuid}`);
  await call("DELETE", `storage/kv/namespaces/${(await namespace(CONFIG)).id}`);
  await r2.removeBucket(cloud.account, ASSETS);

  await asRootOf(await cloud.must(["restore", backup, "--yes"])).ping();
  expect(await data()).toEqual(original);
  expect(await cloud.plan()).toEqual({});
});
