import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildClientSchema, getIntrospectionQuery } from "graphql";
import { beforeAll, describe, expect, test } from "vitest";
import { type Dev, failedChecks, graphql, startDev } from "../support/dev.ts";
import { mnemose, readJson, scratch, start } from "../support/program.ts";
import { wiretap } from "../support/wiretap.ts";

const SYSTEM_TENANT = { id: "ca67917c-32f5-449a-9445-aaf54a0faade", name: "Mnemose System" };
const TOKEN = /mnm_[0-9a-f]{64}/;

let dev: Dev;

beforeAll(async () => {
  const cwd = scratch();
  // Either of these would fail the install, if `dev` used the user's own variables.
  writeFileSync(join(cwd, ".env"), "CLOUDFLARE_ACCOUNT_ID=real\n");
  dev = await startDev({ cwd, env: { CLOUDFLARE_API_TOKEN: "cfk_real" } });
});

function paste(stdout: string) {
  return start("sh", ["-c", stdout.trim().split("\n").at(-1)], { cwd: scratch() }).ended;
}

describe("a first install", () => {
  test("reports every phase and check as passed", () => {
    const report = readJson(dev.dataDir, "install-report.json");
    const passed = (names) => names.map((name) => ({ name, status: "pass", durationMs: expect.any(Number) }));
    expect(report).toMatchObject({
      status: "pass",
      changes: 27,
      extensions: ["gcp", "aws", "tailscale"].map((name) => ({ name, status: "disabled" })),
      phases: passed(["preflight", "provision", "deploy", "seed", "verify"]),
      checks: passed(["health", "graphql", "d1", "queue", "kv", "r2"]),
    });
  });

  test("makes the resources under their specified names", async () => {
    expect(await dev.account.names()).toEqual({
      databases: ["mnemose-dev"],
      buckets: ["mnemose-assets-dev", "mnemose-reports-dev"],
      namespaces: ["mnemose-config-dev", "mnemose-sessions-dev"],
      queues: ["commands", "commands-dlq", "events", "events-dlq"]
        .map((name) => `mnemose-${name}-dev`)
        .sort(),
      workers: ["mnemose-agent-dev", "mnemose-command-runner-dev", "mnemose-gateway-dev"],
    });
  });

  test.each([
    ["commands", "command-runner"],
    ["commands-dlq", "command-runner"],
    ["events-dlq", "command-runner"],
    ["events", "gateway"],
  ])("has %s consumed by the %s without a batch wait", async (queue, worker) => {
    const { consumers } = await dev.account.queue(`mnemose-${queue}-dev`);
    expect(consumers).toMatchObject([
      { script_name: `mnemose-${worker}-dev`, settings: { max_wait_time_ms: 0 } },
    ]);
  });

  test("writes the ids into the rendered wrangler configs", async () => {
    const config = readJson(dev.dataDir, "environments/dev/wrangler/gateway.json");
    expect(config.d1_databases[0].database_id).toBe((await dev.account.database("mnemose-dev")).uuid);
    expect(config.kv_namespaces[0].id).toBe((await dev.account.namespace("mnemose-config-dev")).id);
  });

  test("exposes only the gateway", async () => {
    for (const [worker, enabled] of [
      ["gateway", true],
      ["agent", false],
      ["command-runner", false],
    ]) {
      const exposure = await dev.account.call("GET", `workers/scripts/mnemose-${worker}-dev/subdomain`);
      expect(exposure).toEqual({ enabled, previews_enabled: false });
    }
  });

  test("answers health, the system tenant and introspection without a token, and nothing else", async () => {
    const health = await fetch(`${dev.apiUrl}/health`);
    expect([health.status, await health.text()]).toEqual([200, '{"status":"pass"}']);
    expect(await graphql(dev.apiUrl, "{ systemTenant { id name } }")).toEqual({
      data: { systemTenant: SYSTEM_TENANT },
    });
    const schema = buildClientSchema((await graphql(dev.apiUrl, getIntrospectionQuery())).data);
    expect(schema.getMutationType().getFields()).toHaveProperty("requestCommand");
    const refused = await graphql(dev.apiUrl, "{ platform { version } }");
    expect(refused.errors[0].extensions.code).toBe("UNAUTHENTICATED");
  });

  test("seeds the tenant and the three keys", async () => {
    expect(await dev.account.sql("dev", "SELECT id, name, status, tier FROM tenants")).toEqual([
      { ...SYSTEM_TENANT, status: "ACTIVE", tier: "ENTERPRISE" },
    ]);
    expect(Date.parse(await dev.account.setting("dev", "system:initialized_at"))).toBeGreaterThan(0);
    expect(await dev.account.setting("dev", "system:version")).toMatch(/^\d+\.\d+\.\d+/);
    expect(await dev.account.setting("dev", "auth:trusted_audiences")).toBe("[]");
  });

  test("keeps the root token in dev.json alone, and its hash in D1", async () => {
    expect(statSync(join(dev.dataDir, "dev.json")).mode & 0o777).toBe(0o600);
    const files = readdirSync(dev.dataDir, { recursive: true, withFileTypes: true }).filter((entry) =>
      entry.isFile(),
    );
    const holders = files.filter((file) =>
      readFileSync(join(file.parentPath, file.name)).includes(dev.token),
    );
    expect(holders.map((file) => file.name)).toEqual(["dev.json"]);
    const hash = createHash("sha256").update(dev.token).digest("hex");
    expect(await dev.account.sql("dev", "SELECT 1 FROM tokens WHERE hash = ?", [hash])).toHaveLength(1);
  });

  test("ends with a command that works when pasted in any folder", async () => {
    expect(await paste(dev.output.stdout)).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^VERIFIED/),
    });
  });
});

describe("mnemose run", () => {
  test("finds the dev that runs in its folder, and prints the evidence as JSON", async () => {
    const input = { nonce: `"'; DROP TABLE commands; --🙂` };
    const args = ["run", "system.ping", "--wait", "--json", "--input", JSON.stringify(input)];
    const command = JSON.parse((await mnemose(args, { cwd: dev.cwd })).stdout);
    expect(command).toMatchObject({
      state: "VERIFIED",
      evidence: { document: { commandId: command.id, input } },
    });
  });

  test.each([
    [["run", "system.pong"], /system\.pong/],
    [["run", "system.ping", "--input", "{"], /--input is not JSON/],
  ])("names what is wrong with %j", async (args, cause) => {
    expect(await mnemose(args, { cwd: dev.cwd })).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(cause),
    });
  });

  test("never sends the dev's token to another address", async () => {
    const { code, stderr } = await mnemose(["run", "system.ping"], {
      cwd: dev.cwd,
      env: { MNEMOSE_URL: "http://127.0.0.1:1" },
    });
    expect([code, stderr]).toEqual([1, expect.stringContaining("MNEMOSE_TOKEN is not set")]);
  });
});

describe("a second install", () => {
  test("reports 0 changes, writes nothing and does not show the root token again", async () => {
    const tap = await wiretap(dev.env);
    const { code, stdout } = await dev.mnemose(["install"], tap.env);
    expect(code).toBe(0);
    expect(stdout).toContain("0 changes");
    expect(stdout).not.toMatch(TOKEN);
    expect(dev.report()).toMatchObject({ status: "pass", changes: 0 });
    expect(tap.calls.length).toBeGreaterThan(10);
    expect(tap.writes()).toEqual([]);
  });

  test("keeps what users changed, even when it has seeding to do", async () => {
    const initializedAt = await dev.account.setting("dev", "system:initialized_at");
    await dev.account.sql("dev", "UPDATE tenants SET name = 'Ours'; UPDATE feature_flags SET enabled = 1");
    await dev.account.putSetting("dev", "auth:trusted_audiences", '["theirs"]');
    await dev.account.putSetting("dev", "system:version", "0.0.1");

    expect((await dev.mnemose(["install", "--yes"])).code).toBe(0);
    expect(dev.report().changes).toBe(1);
    expect(await dev.account.sql("dev", "SELECT DISTINCT name, enabled FROM tenants, feature_flags")).toEqual(
      [{ name: "Ours", enabled: 1 }],
    );
    expect(await dev.account.setting("dev", "auth:trusted_audiences")).toBe('["theirs"]');
    expect(await dev.account.setting("dev", "system:initialized_at")).toBe(initializedAt);
  });
});

describe("another environment", () => {
  let rootToken: string;
  let origin: string;
  const works = async (token) => !(await graphql(origin, "{ platform { version } }", { token })).errors;

  test("is not installed without a terminal or --yes", async () => {
    const tap = await wiretap(dev.env);
    const { code, stderr } = await dev.mnemose(["install", "--env", "other"], tap.env);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/pass --yes.*Nothing was changed/s)]);
    expect(tap.writes()).toEqual([]);
  });

  test("installs beside dev, with its own data and root token", async () => {
    const tap = await wiretap(dev.env);
    const { code, stdout, stderr } = await dev.mnemose(
      ["install", "--env", "other", "--yes", "--location", "weur"],
      tap.env,
    );
    expect(code, stderr).toBe(0);
    expect(failedChecks(dev.report())).toEqual([]);
    const created = tap.calls.find(({ method, path }) => method === "POST" && path.endsWith("/d1/database"));
    expect(JSON.parse(String(created.body))).toEqual({
      name: "mnemose-other",
      primary_location_hint: "weur",
    });

    [rootToken] = stdout.match(TOKEN);
    origin = dev.report().apiUrl;
    expect(stderr + JSON.stringify(dev.report())).not.toMatch(TOKEN);
    expect([await works(rootToken), await works(dev.token)]).toEqual([true, false]);
    expect((await paste(stdout)).code).toBe(0);
    expect((await fetch(`${dev.apiUrl}/health`)).status).toBe(200);
  });

  test("never has a revoked token revived, and gets a new root token only when asked", async () => {
    await dev.account.sql("other", "UPDATE tokens SET revoked_at = 1");
    const again = await dev.mnemose(["install", "--env", "other", "--yes"]);
    expect([again.code, await works(rootToken)]).toEqual([0, false]);
    expect(again.stdout).not.toMatch(TOKEN);

    const { stdout } = await dev.mnemose(["install", "--env", "other", "--yes", "--new-root-token"]);
    expect([await works(stdout.match(TOKEN)[0]), await works(rootToken)]).toEqual([true, false]);
  });
});
