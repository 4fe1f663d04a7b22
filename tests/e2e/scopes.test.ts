import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import {
  ACCESS_PERMISSIONS,
  type Cloud,
  CORE_PERMISSIONS,
  startCloud,
  ZONE_PERMISSIONS,
} from "../support/cloud.ts";

const EVERY_PERMISSION = [...CORE_PERMISSIONS, ...ZONE_PERMISSIONS, ...ACCESS_PERMISSIONS];
const ADMIN = ["--admin", "ops@example.com"];

/** Each permission by its name in the API, and by its name in the dashboard. */
const LABELS = {
  "Workers Scripts Write": "Account · Workers Scripts · Edit",
  "D1 Write": "Account · D1 · Edit",
  "Workers R2 Storage Write": "Account · Workers R2 Storage · Edit",
  "Workers KV Storage Write": "Account · Workers KV Storage · Edit",
  "Queues Write": "Account · Queues · Edit",
  "DNS Write": "Zone · DNS · Edit",
  "Workers Routes Write": "Zone · Workers Routes · Edit",
  "Access: Apps and Policies Write": "Account · Access: Apps and Policies · Edit",
  "Access: Organizations, Identity Providers, and Groups Read":
    "Account · Access: Organizations, Identity Providers, and Groups · Read",
};

let cloud: Cloud;
let inZone: { CLOUDFLARE_ZONE_ID: string };

beforeAll(async () => {
  cloud = await startCloud();
  inZone = { CLOUDFLARE_ZONE_ID: await cloud.addZone("example.com") };
});

const install = (env, flags: string[] = []) => cloud.refusal(["install", "--yes", ...flags], { env });
const askedFor = (stderr: string) =>
  [...stderr.matchAll(/add the permission "(.*?)"/g)].map(([, label]) => label);
const labels = (permissions: string[]) => permissions.map((permission) => LABELS[permission]);

describe("a token's permissions", () => {
  test.each(EVERY_PERMISSION)("%s is named when it alone is missing", async (missing) => {
    const others = EVERY_PERMISSION.filter((permission) => permission !== missing);
    // Workers Scripts opens the queues too, so only the token's own policies can show that it lacks Queues.
    const token = await cloud.tokenWith(others, { readOwnPolicies: missing === "Queues Write" });
    expect(askedFor(await install({ ...token, ...inZone }, ADMIN))).toEqual([LABELS[missing]]);
  });

  test("are all asked for at once, and only those that this install needs", async () => {
    const token = await cloud.tokenWith([]);
    expect(askedFor(await install(token))).toEqual(labels(CORE_PERMISSIONS));
    expect(askedFor(await install({ ...token, ...inZone }))).toEqual(
      labels([...CORE_PERMISSIONS, ...ZONE_PERMISSIONS]),
    );
    expect(askedFor(await install({ ...token, ...inZone }, ADMIN))).toEqual(labels(EVERY_PERMISSION));
  });

  test.each(["user", "account"])("are proven where a token of the %s may read its own", async (kind) => {
    const traits = { kind, readOwnPolicies: true };
    const { code, stderr } = await cloud.run(["plan"], {
      env: await cloud.tokenWith(CORE_PERMISSIONS, traits),
    });
    expect([code, stderr]).toEqual([2, expect.not.stringContaining("unproven")]);

    const reader = await cloud.tokenWith(CORE_PERMISSIONS, { ...traits, readOnly: true });
    expect(askedFor(await install(reader))).toEqual(labels(CORE_PERMISSIONS));
  });

  test("to write are otherwise said to be unproven", async () => {
    const { code, stderr } = await cloud.run(["plan"], { env: await cloud.tokenWith(CORE_PERMISSIONS) });
    expect(code).toBe(2);
    expect(stderr).toContain(`unproven for: ${labels(CORE_PERMISSIONS).join(", ")}`);
  });
});

describe("a credential", () => {
  test.each([`cfk_${"k".repeat(48)}`, "c".repeat(37)])("that is a global key is never sent", async (key) => {
    const { code, stderr, calls } = await cloud.run(["install", "--yes"], {
      env: { CLOUDFLARE_API_TOKEN: key },
    });
    expect([code, stderr, calls]).toEqual([1, expect.stringContaining("global API key"), []]);
  });

  test.each(["expired", "disabled"])("that is %s is said to be", async (status) => {
    expect(await install(await cloud.tokenWith(CORE_PERMISSIONS, { status }))).toContain(
      `token is ${status}`,
    );
  });
});

describe("what the account has yet to switch on", () => {
  async function switchOff(...features: string[]) {
    const set = (on: boolean) =>
      cloud.account.call("PATCH", "/local/account", Object.fromEntries(features.map((name) => [name, on])));
    onTestFinished(() => set(true));
    await set(false);
  }

  test("is named, and not mistaken for a missing permission", async () => {
    await switchOff("r2", "workersSubdomain", "zeroTrust");
    const [plain, zoned] = [await install({}), await install(inZone, ADMIN)];
    expect(plain).toMatch(/R2 is not switched on.*no workers\.dev name/s);
    expect(zoned).toMatch(/R2 is not switched on.*Zero Trust is not set up/s);
    expect(askedFor(plain + zoned)).toEqual([]);
  });

  test("does not matter to an install that has no use for it", async () => {
    await switchOff("zeroTrust");
    expect((await cloud.run(["plan"])).code).toBe(2);
    await switchOff("workersSubdomain");
    expect((await cloud.run(["plan"], { env: inZone })).code).toBe(2);
  });
});
