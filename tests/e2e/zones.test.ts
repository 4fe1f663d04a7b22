import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import {
  ACCESS_PERMISSIONS,
  type Cloud,
  CORE_PERMISSIONS,
  type Run,
  startCloud,
  ZONE_PERMISSIONS,
} from "../support/cloud.ts";
import { asRootOf } from "../support/gateway.ts";

const PROD = ["--profile", "prod", "--admin", "one@example.com", "--admin", "two@example.com"];
const ADMINS = ["one@example.com", "two@example.com"].map((email) => ({
  email,
  role: "ADMIN",
  status: "ACTIVE",
}));
const GATEWAY = "mnemose-gateway-production";

let cloud: Cloud;
let zone: string;
let records: string;
let routes: string;

beforeAll(async () => {
  cloud = await startCloud();
  zone = await cloud.addZone("mnemose.ai");
  [records, routes] = [`/zones/${zone}/dns_records`, `/zones/${zone}/workers/routes`];
  const token = await cloud.tokenWith([...CORE_PERMISSIONS, ...ZONE_PERMISSIONS, ...ACCESS_PERMISSIONS]);
  Object.assign(cloud.variables, token, { CLOUDFLARE_ZONE_ID: zone });
});

const health = async (host: string) => (await fetch(`${await cloud.account.origin(host)}/health`)).status;
const plannedHosts = async (flags: string[]) =>
  Object.keys(await cloud.plan(flags)).flatMap((change) => /^create dns-record (.*)/.exec(change)?.[1] ?? []);

describe("before an install", () => {
  test("hosts derive from the zone and the environment, unless they are chosen", async () => {
    expect(await plannedHosts([])).toEqual(["api.mnemose.ai", "mnemose.ai"]);
    expect(await plannedHosts(["--env", "qa"])).toEqual(["api-qa.mnemose.ai", "console-qa.mnemose.ai"]);
    const chosen = ["--api-host", "a.mnemose.ai", "--console-host", "c.mnemose.ai"];
    expect(await plannedHosts(chosen)).toEqual(["a.mnemose.ai", "c.mnemose.ai"]);
    expect(await cloud.refusal(["plan", "--api-host", "api.example.com"])).toContain(
      "not a hostname in the zone",
    );
  });

  test("the prod profile needs a zone and two admins", async () => {
    const alone = ["install", "--yes", "--profile", "prod", "--admin", "one@example.com"];
    const stderr = await cloud.refusal(alone, { env: { CLOUDFLARE_ZONE_ID: undefined } });
    expect(stderr).toMatch(/needs a zone.*needs two admins/s);
  });

  test.each([
    ["DNS record mnemose.ai", () => records, { type: "A", name: "mnemose.ai", content: "192.0.2.1" }],
    ["route api.mnemose.ai/*", () => routes, { pattern: "api.mnemose.ai/*" }],
    [
      "Access application mnemose.ai",
      () => "access/apps",
      { type: "self_hosted", name: "Theirs", domain: "mnemose.ai" },
    ],
  ])("another's %s is never taken, even with --adopt", async (address, collection, theirs) => {
    const { id } = await cloud.account.call("POST", collection(), theirs);
    onTestFinished(() => cloud.account.call("DELETE", `${collection()}/${id}`));
    for (const flags of [[], ["--adopt"]]) {
      const stderr = await cloud.refusal(["install", "--yes", ...PROD, ...flags]);
      expect(stderr).toContain(`the ${address} exists, and this install did not make it`);
    }
  });
});

describe("a prod install, by a token with only the documented permissions,", () => {
  let installed: Run;

  async function people() {
    const { members } = await asRootOf(installed).ask("{ members { nodes { email role status } } }");
    return members.nodes.filter(({ email }) => email).sort((a, b) => a.email.localeCompare(b.email));
  }

  beforeAll(async () => {
    await cloud.account.call("POST", records, { type: "TXT", name: "mnemose.ai", content: "v=spf1 -all" });
    installed = await cloud.must(["install", "--yes", ...PROD]);
  });

  test("serves the API and the console at their hosts, and knows its profile", async () => {
    const { apiUrl, consoleUrl } = installed.report;
    expect(apiUrl).toBe(await cloud.account.origin("api.mnemose.ai"));
    expect(consoleUrl).toBe(await cloud.account.origin("mnemose.ai"));
    expect(await (await fetch(consoleUrl)).text()).toMatch(/<title>Mnemose/);
    expect(await asRootOf(installed).ask("{ platform { profile } }")).toEqual({
      platform: { profile: "prod" },
    });
  });

  test("publishes only the gateway, and nothing on workers.dev", async () => {
    expect((await cloud.account.call("GET", routes)).map(({ script }) => script)).toEqual([GATEWAY, GATEWAY]);
    const { workers } = await cloud.account.names();
    expect(workers).toHaveLength(3);
    for (const worker of workers) {
      const exposure = await cloud.account.call("GET", `workers/scripts/${worker}/subdomain`);
      expect(exposure).toEqual({ enabled: false, previews_enabled: false });
    }
  });

  test("puts Access before the console, for the admins alone, and seeds its audience", async () => {
    const applications = await cloud.account.list("access/apps");
    const include = [{ email: { email: "one@example.com" } }, { email: { email: "two@example.com" } }];
    expect(applications).toMatchObject([
      { domain: "mnemose.ai", policies: [{ decision: "allow", include }] },
    ]);
    const audiences = await cloud.account.setting("production", "auth:trusted_audiences");
    expect(JSON.parse(audiences)).toEqual([applications[0].aud]);
  });

  test("trusts the account's issuer, and makes the admins members of the system tenant", async () => {
    const { auth_domain } = await cloud.account.call("GET", "access/organizations");
    expect(await cloud.account.setting("production", "auth:trusted_issuer")).toBe(`https://${auth_domain}`);
    expect(await people()).toEqual(ADMINS);
  });

  test("has Access in place before the console's host is", () => {
    const at = (end: string) => installed.writes.findIndex((write) => write.endsWith(end));
    expect(at("/access/apps")).toBeGreaterThan(-1);
    expect(at("/access/apps")).toBeLessThan(Math.min(at("/dns_records"), at("/workers/routes")));
  });

  test("ends by saying how to sign in", () => {
    const ending = installed.stdout.slice(installed.stdout.indexOf("is ready"));
    expect(ending).toMatch(/sign in/i);
    for (const part of [installed.report.consoleUrl, "Access", "one@example.com"])
      expect(ending).toContain(part);
  });

  test("keeps its choices when a later run leaves them out", async () => {
    expect(await cloud.plan([], { env: { CLOUDFLARE_ZONE_ID: undefined } })).toEqual({});
  });

  test("does not give up its hosts to another environment", async () => {
    const stderr = await cloud.refusal([
      "install",
      "--yes",
      "--adopt",
      "--env",
      "qa",
      "--api-host",
      "api.mnemose.ai",
    ]);
    expect(stderr).toMatch(/DNS record api\.mnemose\.ai exists.*route api\.mnemose\.ai\/\* exists/s);
  });

  test("shows and repairs a changed route, record, application and policy", async () => {
    const { call, list } = cloud.account;
    const route = (await call("GET", routes)).find(({ pattern }) => pattern === "api.mnemose.ai/*");
    await call("PUT", `${routes}/${route.id}`, {
      pattern: route.pattern,
      script: "mnemose-agent-production",
    });
    const record = (await list(records)).find(({ name }) => name === "api.mnemose.ai");
    await call("PATCH", `${records}/${record.id}`, { proxied: false });
    const [{ id, type, name, domain }] = await list("access/apps");
    await call("PUT", `access/apps/${id}`, { type, name, domain, policies: [] });
    const [policy] = await list("access/policies");
    await call("PUT", `access/policies/${policy.id}`, { ...policy, include: [{ everyone: {} }] });

    expect(await cloud.plan()).toEqual({
      "update route api.mnemose.ai/*": { worker: ["mnemose-agent-production", GATEWAY] },
      "update dns-record api.mnemose.ai": { proxied: ["false", "true"] },
      "update access-application mnemose.ai": { policies: ["none", policy.name] },
      [`update access-policy ${policy.name}`]: {
        include: [expect.stringContaining("everyone"), "one@example.com, two@example.com"],
      },
    });
    await cloud.must(["install", "--yes"]);
    expect([await cloud.plan(), await health("api.mnemose.ai")]).toEqual([{}, 200]);
  });

  test("lets others reach the console with --admit, until told otherwise, and makes no member of them", async () => {
    const included = async () => (await cloud.account.list("access/policies"))[0].include;
    const admins = await included();
    expect(await cloud.refusal(["install", "--yes", "--admit", "example.org"])).toContain(
      "neither an email address nor a domain",
    );

    await cloud.must(["install", "--yes", "--admit", "Guest@example.net", "--admit", "@example.org"]);
    const others = [{ email: { email: "guest@example.net" } }, { email_domain: { domain: "example.org" } }];
    expect(new Set(await included())).toEqual(new Set([...admins, ...others]));
    expect([await people(), await cloud.plan()]).toEqual([ADMINS, {}]);

    await cloud.must(["install", "--yes", "--admit"]);
    expect(await included()).toEqual(admins);
  });

  test("does not bring back an admin who was removed", async () => {
    const env = { MNEMOSE_URL: installed.report.apiUrl, MNEMOSE_TOKEN: installed.rootToken };
    expect(await cloud.refusal(["member", "remove", "two@example.com"], { env })).toContain(
      "a second person",
    );
    // Nobody can countersign here, since Access is not there to sign anyone in.
    await cloud.account.sql(
      "production",
      "UPDATE principals SET status = 'removed' WHERE email = 'two@example.com'",
    );
    await cloud.must(["install", "--yes", ...PROD]);
    expect(await people()).toEqual([ADMINS[0]]);
  });

  test("moves to workers.dev on request, and leaves in the zone only what is another's", async () => {
    await cloud.must(["install", "--yes", "--no-zone", "--profile", "solo"]);
    expect(await health(`${GATEWAY}.local.workers.dev`)).toBe(200);
    expect(await cloud.account.namesIn(zone)).toMatchObject({ routes: [], applications: [], policies: [] });
    expect(await cloud.account.list(records)).toMatchObject([{ type: "TXT" }]);
  });
});
