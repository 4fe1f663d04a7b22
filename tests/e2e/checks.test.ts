import { beforeAll, expect, onTestFinished, test } from "vitest";
import { type Dev, failedChecks, startInstalledDev } from "../support/dev.ts";

let dev: Dev;

beforeAll(async () => {
  dev = await startInstalledDev();
});

/** The checks that fail now, with what each saw. */
async function failures() {
  // A change to the account restarts the Workers at the next request, which must not count against the checks.
  await fetch(`${dev.apiUrl}/health`, { method: "HEAD" });
  const { code } = await dev.mnemose(["verify", "--verify-timeout", "8"]);
  const report = dev.report();
  const failed = failedChecks(report);
  expect([code, report.status]).toEqual(failed.length > 0 ? [1, "fail"] : [0, "pass"]);
  return Object.fromEntries(
    report.checks.filter(({ name }) => failed.includes(name)).map((c) => [c.name, c.detail]),
  );
}

const repair = async () => expect((await dev.mnemose(["install", "--yes"])).code).toBe(0);

test("no check fails on a sound install", async () => {
  expect(await failures()).toEqual({});
  expect(dev.report().checks).toHaveLength(6);
});

test("health fails when the install is not seeded", async () => {
  onTestFinished(repair);
  await dev.account.sql("dev", "DELETE FROM installation");
  const health = await fetch(`${dev.apiUrl}/health`);
  expect([health.status, await health.json()]).toEqual([503, { status: "fail" }]);
  expect(await failures()).toMatchObject({ health: '/health gives 503 and "fail"' });
});

test("d1 fails when the database can be read but not written", async () => {
  onTestFinished(() => dev.account.sql("dev", "DROP TRIGGER full"));
  await dev.account.sql(
    "dev",
    "CREATE TRIGGER full BEFORE INSERT ON probes BEGIN SELECT RAISE(ABORT, 'full'); END",
  );
  expect(Object.keys(await failures())).toEqual(["d1"]);
});

test.each([
  ["commands", /the state of the ping/],
  ["events", /its event has not come back/],
])("queue fails when %s delivers nothing, whatever earlier runs left", async (queue, cause) => {
  onTestFinished(repair);
  await dev.account.pause(`mnemose-${queue}-dev`, true);
  expect(await failures()).toEqual({ queue: expect.stringMatching(cause) });
});

test("queue waits for a consumer that is slow to start", async () => {
  await dev.account.pause("mnemose-events-dev", true);
  const undelivered = () => dev.account.sql("dev", "SELECT id FROM events WHERE delivered_at IS NULL");
  await expect.poll(undelivered).toEqual([]);
  const verifying = dev.mnemose(["verify"]);
  await expect.poll(undelivered).toHaveLength(1);
  await dev.account.pause("mnemose-events-dev", false);
  expect((await verifying).code).toBe(0);
});

test("kv fails when the namespace holds another install's time", async () => {
  onTestFinished(repair);
  await dev.account.putSetting("dev", "system:initialized_at", "2020-01-01T00:00:00Z");
  expect(await failures()).toEqual({ kv: expect.stringContaining("2020-01-01") });
});

test("graphql fails when the gateway answers queries but not introspection", async () => {
  onTestFinished(repair);
  await dev.account.deployByHand(
    "mnemose-gateway-dev",
    `export default {
      fetch: () => Response.json({ status: "pass", data: { systemTenant: { id: "ca67917c-32f5-449a-9445-aaf54a0faade" } } }),
      queue() {},
    };`,
  );
  const failed = await failures();
  expect(failed.graphql).toMatch(/introspection/);
  // Nor does this gateway pass anything on.
  expect(failed.health).toBe("the agent answers an unknown token at /mcp with 200, not 401");
});

test("r2 fails when a bucket is gone", async () => {
  await dev.account.call("DELETE", "r2/buckets/mnemose-assets-dev");
  expect(Object.keys(await failures())).toEqual(["r2"]);
});
