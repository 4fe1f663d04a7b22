import { readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { type Cloud, type Run, startCloud } from "../support/cloud.ts";
import { failedChecks } from "../support/dev.ts";
import { everythingIn } from "../support/files.ts";
import { asRootOf, type Gateway } from "../support/gateway.ts";
import { DIST, readJson } from "../support/program.ts";
import { editedRelease, ROLES } from "../support/release.ts";
import { type Call, isFromWrangler, tap } from "../support/wiretap.ts";

const MIGRATION = { "migrations/9000_later.sql": "ALTER TABLE commands ADD COLUMN added_later TEXT;" };
const COMMANDS = "mnemose-commands-production";

let cloud: Cloud;
let first: Run;
let root: Gateway;
let firstVersions: string[];
let second: string;

const live = () => Promise.all(ROLES.map((role) => cloud.account.live(`mnemose-${role}-production`)));
const liveVersions = async () => (await live()).map(({ id }) => id);
const runnerBuild = async () => (await live())[2].bindings.MNEMOSE_BUILD.text;
const servedVersion = async () => (await root.ask("{ platform { version } }")).platform.version;
const migrations = async () =>
  (await cloud.account.sql("production", "SELECT name FROM d1_migrations")).map(({ name }) => name);
const phases = ({ report }: Run) => report.phases.map(({ name, status }) => `${name} ${status}`);

beforeAll(async () => {
  cloud = await startCloud();
  first = await cloud.must(["install", "--yes"]);
  root = asRootOf(first);
  firstVersions = await liveVersions();
  second = editedRelease("90.0.0", MIGRATION);
});

test("there is nothing to roll back to after a first install, nor was anything backed up", async () => {
  expect(await cloud.refusal(["rollback", "--yes"])).toContain("no earlier release");
  expect(first.report.backup).toBeNull();
});

test("a client says its version, and one that is too old is refused", async () => {
  const wire = await tap(first.report.apiUrl);
  onTestFinished(wire.close);
  await cloud.must(["run", "system.ping"], {
    env: { MNEMOSE_URL: wire.address, MNEMOSE_TOKEN: first.rootToken },
  });
  const [{ url, headers, body }] = wire.calls;
  expect(headers["mnemose-client"]).toBe(readJson(DIST, "release/release.json").version);

  const older = {
    authorization: headers.authorization,
    "content-type": "application/json",
    "mnemose-client": "0.0.9",
  };
  const { errors } = await (await fetch(url, { method: "POST", headers: older, body })).json();
  expect(errors).toMatchObject([
    { message: expect.stringContaining("0.0.9"), extensions: { code: "CLIENT_TOO_OLD" } },
  ]);
});

test("no migration runs if the backup cannot be taken", async () => {
  const flags = ["--release", second, "--backup-dir", join(second, "release.json")];
  const { code, report } = await cloud.run(["install", "--yes", ...flags]);
  expect([code, report.phases.at(-1)]).toMatchObject([1, { name: "backup", status: "fail" }]);
  expect(await migrations()).not.toContain("9000_later.sql");
  expect(await liveVersions()).toEqual(firstVersions);
});

describe("an upgrade with a migration", () => {
  let upgrade: Run;
  let between: Awaited<ReturnType<typeof lookBetween>>;
  let firstBuild: string;

  /** Uses the install once its schema is new and its code is not, and leaves a command waiting in the queue. */
  async function lookBetween() {
    const seen = { migrations: await migrations(), versions: await liveVersions(), ping: await root.ping() };
    await cloud.account.pause(COMMANDS, true);
    return { ...seen, waiting: await root.requestPing() };
  }

  beforeAll(async () => {
    firstBuild = await runnerBuild();
    await root.ping("before the upgrade");
    let looking: ReturnType<typeof lookBetween>;
    let resuming: Promise<void>;
    async function afterCall(call: Call) {
      if (isFromWrangler(call) && call.path.includes("/workers/")) looking ??= lookBetween();
      if (!looking || resuming) return;
      await looking.catch(() => {});
      if ((await runnerBuild()) !== firstBuild) resuming ??= cloud.account.pause(COMMANDS, false);
    }
    upgrade = await cloud.must(["install", "--yes", "--release", second], { afterCall });
    [between] = await Promise.all([looking, resuming]);
  });

  test("takes a verified backup first, of the data under the old schema", () => {
    expect(phases(upgrade).slice(0, 4)).toEqual([
      "preflight pass",
      "backup pass",
      "provision pass",
      "deploy pass",
    ]);
    const [name, ...others] = readdirSync(join(cloud.home, "mnemose-backups")).filter(
      (name) => name[0] !== ".",
    );
    expect([name, others]).toEqual([expect.stringMatching(/^production-\d{8}T/), []]);
    expect(resolve(cloud.home, upgrade.report.backup)).toBe(join(cloud.home, "mnemose-backups", name));

    const backup = everythingIn(resolve(cloud.home, upgrade.report.backup));
    expect([backup.includes("before the upgrade"), backup.includes("added_later")]).toEqual([true, false]);
  });

  test("leaves the previous code working on the new schema", () => {
    expect(between.migrations).toContain("9000_later.sql");
    expect(between.versions).toEqual(firstVersions);
    expect(between.ping.evidence.document.runnerBuild).toBe(firstBuild);
  });

  test("has the new code finish a command that the old code accepted", async () => {
    const { evidence } = await root.verified(between.waiting);
    expect(evidence.document.runnerBuild).toBe(await runnerBuild());
    expect(evidence.document.runnerBuild).not.toBe(firstBuild);
    expect(await servedVersion()).toBe("90.0.0");
  });

  test("is not undone by an accidental downgrade", async () => {
    expect(await cloud.refusal(["install", "--yes"])).toMatch(
      /release 90\.0\.0 is installed.*--allow-downgrade/s,
    );
    expect(await cloud.plan(["--allow-downgrade"])).toHaveProperty(
      "update worker mnemose-gateway-production",
    );
  });
});

test("a broken release is rolled back, and the report holds both results", async () => {
  const before = await liveVersions();
  const runner = {
    "workers/command-runner/build/index.js": "export default { queue() {}, scheduled() {} };",
  };
  const broken = editedRelease("91.0.0", { ...MIGRATION, ...runner });
  const run = await cloud.run(["install", "--yes", "--release", broken, "--verify-timeout", "20"]);

  expect([run.code, phases(run).slice(-2)], run.stderr).toEqual([1, ["verify fail", "rollback pass"]]);
  expect(run.report).toMatchObject({
    status: "fail",
    version: "91.0.0",
    rollback: { status: "pass", version: "90.0.0" },
  });
  expect([failedChecks(run.report), failedChecks(run.report.rollback)]).toEqual([["queue"], []]);
  expect(run.report.rollback.checks).toHaveLength(run.report.checks.length);
  expect([await liveVersions(), await servedVersion()]).toEqual([before, "90.0.0"]);
  expect(await cloud.plan(["--release", second])).toEqual({});
});

describe("mnemose rollback", () => {
  test.each(ROLES)("is refused as a whole once a secret of the %s has changed", async (role) => {
    const script = `workers/scripts/mnemose-${role}-production`;
    const { id } = await cloud.account.live(`mnemose-${role}-production`);
    // Secrets can be set only while the latest version serves, which the broken release's does not.
    const form = new FormData();
    form.set("settings", JSON.stringify({}));
    await cloud.account.call("PATCH", `${script}/settings`, form);
    await cloud.account.call("PUT", `${script}/secrets`, {
      type: "secret_text",
      name: "ROTATED",
      text: "a new secret",
    });
    const deployment = { strategy: "percentage", versions: [{ version_id: id, percentage: 100 }] };
    onTestFinished(() => cloud.account.call("POST", `${script}/deployments?force=true`, deployment));
    const before = await liveVersions();

    const { code, stderr, calls } = await cloud.run(["rollback", "--yes"]);
    expect([code, stderr]).toEqual([
      1,
      expect.stringContaining(`secrets of the Worker mnemose-${role}-production`),
    ]);
    expect(calls.filter(({ url }) => url.searchParams.has("force"))).toEqual([]);
    expect(await liveVersions()).toEqual(before);
  });

  test("asks first, then returns to the verified release before this one and keeps the data", async () => {
    const { id } = await root.ping();
    expect(await cloud.refusal(["rollback"])).toContain("--yes");

    const { report } = await cloud.must(["rollback", "--yes"]);
    expect(report).toMatchObject({ status: "pass", version: first.report.version });
    expect([await liveVersions(), await servedVersion()]).toEqual([firstVersions, first.report.version]);
    expect((await root.command(id)).state).toBe("VERIFIED");
    expect(await migrations()).toContain("9000_later.sql");
  });
});
