import { beforeAll, expect, test } from "vitest";
import { type Cloud, newPassphrase, startCloud } from "../support/cloud.ts";
import { everythingIn, unseal } from "../support/files.ts";
import { asRootOf, type Gateway } from "../support/gateway.ts";
import { scratch } from "../support/program.ts";
import { raceFirstInstalls } from "../support/race.ts";
import { ROLES } from "../support/release.ts";

const STATE_BUCKET = "mnemose-state-production";

let cloud: Cloud;
let r2: Awaited<ReturnType<Cloud["r2"]>>;
let root: Gateway;

beforeAll(async () => {
  cloud = await startCloud();
  r2 = await cloud.r2();
});

const keys = () => cloud.workerSecrets().filter(({ name }) => name === "MNEMOSE_KEY");
const keyIds = () =>
  Promise.all(
    ROLES.map(
      async (role) => (await cloud.account.live(`mnemose-${role}-production`)).bindings.MNEMOSE_KEY_ID.text,
    ),
  );

test("of two first installs at once, one does it all and the other changes nothing", async () => {
  const { winner, loser } = await raceFirstInstalls(cloud);
  expect([winner.code, loser.code], winner.stderr).toEqual([0, 1]);
  expect(loser.stderr).toContain("another run");
  // The lock lives in the state's bucket, so both may ask for that.
  expect(loser.writes.filter((write) => !write.endsWith("/r2/buckets"))).toEqual([]);
  root = asRootOf(winner);
  expect(await root.admits()).toBe(true);
});

test("the state is in the account's R2 with no secret in clear, so an empty home folder loses nothing", async () => {
  const stored = Object.values(await r2.contents(STATE_BUCKET));
  expect(stored).toEqual([expect.stringContaining("mnemose-config-production")]);
  cloud.expectNoSecret(stored[0]);
  expect(await cloud.plan([], { cwd: scratch() })).toEqual({});
});

test("an install that meets a living holder of the lock names it, and changes nothing", async () => {
  await cloud.account.pause("mnemose-events-production", true);
  let second: Promise<string>;
  let holder: number;
  await cloud.must(["install", "--yes"], {
    afterCall({ method, path }, { child }) {
      if (method === "GET" || !path.includes("/queues/")) return undefined;
      holder = child.pid;
      second ??= cloud.refusal(["install", "--yes"], { cwd: scratch() });
      return second.catch(() => {});
    },
  });
  expect(await second).toContain(`process ${holder} on`);
});

test.for([
  { lost: "state", said: "pass --adopt", lose: () => r2.removeBucket(cloud.account, STATE_BUCKET) },
  {
    lost: "passphrase",
    said: "install --adopt",
    lose: () => Object.assign(cloud.variables, { PULUMI_CONFIG_PASSPHRASE: newPassphrase() }),
  },
])(
  "with the $lost lost, --adopt keeps the key and the data, and replaces the root token",
  async ({ said, lose }) => {
    const [ids, secrets, { id }] = [await keyIds(), keys(), await root.ping()];
    expect(secrets).toHaveLength(ROLES.length);
    await lose();
    expect(await cloud.refusal(["install", "--yes"])).toContain(said);
    await cloud.refusal(["destroy", "--confirm", "production", "--backup"]);

    const adopted = await cloud.must(["install", "--yes", "--adopt"], { cwd: scratch() });
    expect([await keyIds(), keys()]).toEqual([ids, secrets]);
    expect(await root.admits()).toBe(false);
    root = asRootOf(adopted);
    expect((await root.command(id)).state).toBe("VERIFIED");
    expect(await cloud.plan()).toEqual({});

    const backup = everythingIn(
      JSON.parse((await cloud.must(["backup", `${scratch()}/new`, "--json"])).stdout).folder,
    );
    expect(await unseal(backup, cloud.variables.PULUMI_CONFIG_PASSPHRASE)).toBe(secrets[0].text);
    cloud.expectNoSecret(backup);
  },
);
