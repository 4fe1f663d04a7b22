import { randomUUID } from "node:crypto";
import { beforeAll, describe, expect, test } from "vitest";
import { type Client, clientAt } from "../support/client.ts";
import { type Dev, startInstalledDev } from "../support/dev.ts";

const CREATE = "mutation ($input: CreateTenantInput!) { createTenant(input: $input) { id } }";

let dev: Dev;
let root: Client;

beforeAll(async () => {
  dev = await startInstalledDev();
  root = clientAt(dev.apiUrl, dev.token);
});

describe("a tenant", () => {
  test("is made once, and can be renamed and moved to another tier", async () => {
    const create = ["tenant", "create", "acme", "--name", "Acme Ltd", "--tier", "team"];
    const acme = await root.json(...create);
    expect(acme).toMatchObject({
      slug: "acme",
      name: "Acme Ltd",
      tier: "TEAM",
      status: "ACTIVE",
      frozen: false,
    });
    expect(await root.json(...create)).toEqual(acme);
    expect(await root.refusal("tenant", "create", "acme")).toContain("another tenant has the slug");

    await root.json("tenant", "update", "acme", "--tier", "enterprise");
    expect(await root.json("tenant", "update", acme.id, "--name", "Acme")).toEqual({
      ...acme,
      name: "Acme",
      tier: "ENTERPRISE",
    });
    expect(await root.refusal("tenant", "update", "absent", "--name", "x")).toContain("no tenant absent");
  });

  test("is one tenant, with one artifact and one receipt, after 20 simultaneous requests", async () => {
    const requests = Array.from({ length: 20 }, () => root.api.ask(CREATE, { input: { slug: "raced" } }));
    const ids = [...new Set((await Promise.all(requests)).map(({ createTenant }) => createTenant.id))];
    const found = `SELECT id, (SELECT count(*) FROM artifacts WHERE tenant_id = t.id) AS artifacts,
      (SELECT count(*) FROM receipts WHERE tenant_id = t.id) AS receipts FROM tenants t WHERE slug = 'raced'`;
    expect(ids).toHaveLength(1);
    expect(await dev.account.sql("dev", found)).toEqual([{ id: ids[0], artifacts: 1, receipts: 1 }]);
  });

  test("is given an admin only while it has none who can sign in", async () => {
    const admin = await root.newTenant("rescued");
    for (const how of [[], ["--email", "ana@example.com"]])
      expect(await root.refusal("tenant", "appoint", "rescued", ...how)).toContain("the tenant has an admin");
    await admin.json("token", "revoke", (await admin.json("whoami")).tokenId);
    expect(await root.json("tenant", "appoint", "rescued", "--email", "ana@example.com")).toMatchObject({
      name: "ana@example.com",
      role: "ADMIN",
    });
  });

  test("cannot act while it is suspended, which the system tenant never is", async () => {
    const admin = await root.newTenant("paused");
    expect((await root.json("tenant", "suspend", "paused")).status).toBe("SUSPENDED");
    expect(await admin.refusal("flag", "list")).toContain("the tenant is suspended");
    expect(await admin.text("whoami")).toContain("The tenant is suspended.");
    await root.json("tenant", "reactivate", "paused");
    await admin.api.ping();
    expect(await root.refusal("tenant", "suspend", "system")).toContain("cannot be suspended");
  });

  test("can touch nothing of another, nor of the installation", async () => {
    const admin = await root.newTenant("apart");
    const { tokenId, member } = await root.json("whoami");
    const project = await root.json("cloud-project", "delegate", "cloudflare", "the system's");
    expect(await admin.json("member", "list")).toMatchObject([{ name: "admin" }]);
    expect([await admin.json("flag", "list"), await admin.json("cloud-project", "list")]).toEqual([[], []]);
    expect(await admin.refusal("token", "revoke", tokenId)).toContain("no token");
    expect(await admin.refusal("cloud-project", "revoke", project.id)).toContain("no cloud project");
    expect(await admin.api.refusal("mutation ($id: ID!) { removeMember(id: $id) { id } }", member)).toMatch(
      /^NOT_FOUND/,
    );
    for (const args of [
      ["tenant", "list"],
      ["cors", "set"],
      ["artifact", "publish", "x", "--provider", "x", "--name", "x"],
    ])
      expect(await admin.refusal(...args)).toContain("your role may not");
  });
});

describe("a member", () => {
  test("is added, given another role, removed and added again", async () => {
    const admin = await root.newTenant("staffed");
    const add = (role: string) => ["member", "add", " Ana@Example.com", "--role", role];
    const ana = await admin.json(...add("viewer"), "--name", "Ana");
    expect(ana).toMatchObject({ name: "Ana", email: "ana@example.com", role: "VIEWER", status: "ACTIVE" });
    expect(await admin.json(...add("viewer"))).toEqual(ana);
    expect(await admin.refusal(...add("admin"))).toContain("already a member with another role");
    expect(await admin.refusal(...add("agent"))).toContain("a person is an admin, operator or viewer");

    expect(await admin.json("member", "set-role", "Ana", "operator")).toEqual({ ...ana, role: "OPERATOR" });
    expect(await admin.refusal("member", "set-role", "Ana", "agent")).toContain("cannot become a machine");
    expect((await admin.json("member", "remove", ana.email)).status).toBe("REMOVED");
    expect(await admin.refusal("member", "remove", ana.id)).toContain("no member");
    expect(await admin.json(...add("viewer"))).toEqual(ana);
  });

  test("has a new role, or none, from the next request", async () => {
    const operator = await root.newMember("changing", "operator");
    await operator.api.ping();
    await root.json("member", "set-role", "changing", "viewer");
    expect(await operator.refusal("run", "system.ping", "--input", '{"nonce":"n"}')).toContain(
      "your role may not",
    );
    await root.json("member", "remove", "changing");
    expect(await operator.api.admits()).toBe(false);
  });

  test("who is the last admin, or root, is neither removed nor demoted", async () => {
    const admin = await root.newTenant("lonely");
    expect(await admin.refusal("member", "remove", "admin")).toContain("the last admin");
    expect(await admin.refusal("member", "set-role", "admin", "viewer")).toContain("the last admin");
    expect((await admin.json("whoami")).member.role).toBe("ADMIN");
    expect(await root.refusal("member", "remove", "root")).toContain("admin of last resort");
  });

  test("is left as admin when two admins remove each other at once", async () => {
    const first = await root.newTenant("duel");
    const second = await first.newMember("second", "admin");
    const { member } = await first.json("whoami");
    const remove = "mutation ($id: ID!) { removeMember(id: $id) { id } }";
    await Promise.allSettled([
      first.api.ask(remove, { id: second.issued.memberId }),
      second.api.ask(remove, member),
    ]);
    expect([await first.api.admits(), await second.api.admits()].sort()).toEqual([false, true]);
  });
});

test("flags are turned on and off, and removed", async () => {
  const admin = await root.newTenant("flagged");
  expect(await admin.json("flag", "on", "beta")).toMatchObject({ key: "beta", enabled: true });
  const off = await admin.json("flag", "off", "beta");
  expect([off.enabled, await admin.json("flag", "list")]).toEqual([false, [off]]);
  expect(await admin.json("flag", "remove", "beta")).toEqual(off);
  expect(await admin.refusal("flag", "remove", "beta")).toContain("no flag beta");
});

describe("the marketplace", () => {
  const publish = (key: string, provider: string, name = key) => [
    "artifact",
    "publish",
    key,
    "--provider",
    provider,
    "--name",
    name,
  ];

  test("gives every tenant cloudflare, for good", async () => {
    const admin = await root.newTenant("fresh");
    expect(await admin.json("artifact", "list")).toMatchObject([
      { key: "cloudflare", status: "ENABLED", protected: true },
    ]);
    for (const action of ["disable", "uninstall"])
      expect(await admin.refusal("artifact", action, "cloudflare")).toContain("protected");
  });

  test("takes an artifact through its whole life", async () => {
    await root.json(...publish("gcp", "gcp"));
    expect(await root.json(...publish("gcp", "gcp", "Google"))).toMatchObject({
      name: "Google",
      status: "NOT_INSTALLED",
    });
    expect(await root.refusal(...publish("gcp", "aws"))).toContain("published for another provider");
    expect(await root.refusal("artifact", "enable", "gcp")).toContain("not installed");
    expect(await root.refusal("artifact", "install", "absent")).toContain("no artifact absent");
    for (const [action, status] of [
      ["install", "ENABLED"],
      ["disable", "DISABLED"],
      ["install", "ENABLED"],
      ["disable", "DISABLED"],
      ["enable", "ENABLED"],
      ["uninstall", "NOT_INSTALLED"],
    ])
      expect((await root.json("artifact", action, "gcp")).status, action).toBe(status);
  });

  test("delegates a project through exactly one enabled artifact, which then stays", async () => {
    const admin = await root.newTenant("delegating");
    const delegate = ["cloud-project", "delegate", "aws", "123456789012"];
    expect(await admin.refusal(...delegate)).toContain("no artifact for the provider aws");
    for (const key of ["aws-a", "aws-b"]) {
      await root.json(...publish(key, "aws"));
      await admin.json("artifact", "install", key);
    }
    expect(await admin.refusal(...delegate)).toContain("several artifacts");
    await admin.json("artifact", "disable", "aws-a");
    const project = await admin.json(...delegate);
    expect(project).toMatchObject({ provider: "aws", projectId: "123456789012", artifactKey: "aws-b" });
    expect([await admin.json(...delegate), await admin.json("cloud-project", "list")]).toEqual([
      project,
      [project],
    ]);

    expect(await admin.refusal("artifact", "uninstall", "aws-b")).toContain("revoke them first");
    expect(await admin.json("cloud-project", "revoke", project.id)).toEqual(project);
    await admin.json("artifact", "uninstall", "aws-b");
  });
});

test("CORS origins are replaced whole, and a wildcard changes nothing", async () => {
  const origin = "https://app.example.com";
  expect(await root.json("cors", "list")).toEqual([]);
  expect(await root.json("cors", "set", origin)).toEqual([{ origin }]);
  expect(await root.refusal("cors", "set", "*")).toContain("origin");
  expect(await root.json("cors", "list")).toEqual([{ origin }]);
  await root.json("cors", "set");
  expect(await root.json("cors", "list")).toEqual([]);
});

describe("users' text", () => {
  test.each([`it's "quoted" \\`, "é 🙂 中文", "'); DROP TABLE tenants; --", "007", "?1 refusal#0"])(
    "%s comes back unchanged",
    async (name) => {
      const slug = `t-${randomUUID()}`;
      expect((await root.json("tenant", "create", slug, "--name", name)).name).toBe(name);
      expect(
        (await root.json("member", "add", `${slug}@example.com`, "--role", "viewer", "--name", name)).name,
      ).toBe(name);
      expect((await root.json("token", "create", "--name", name)).name).toBe(name);
      expect((await root.json("artifact", "publish", slug, "--provider", "x", "--name", name)).name).toBe(
        name,
      );
      expect((await root.json("cloud-project", "delegate", "cloudflare", name)).projectId).toBe(name);
      expect(await root.text("tenant", "list")).toContain(name);
    },
  );

  // No command line can hold a NUL, so these go straight to the API.
  test.each([
    'createTenant(input: { slug: "nul", name: $text }) { id }',
    "createTenant(input: { slug: $text }) { id }",
    'updateTenant(tenant: "system", input: { name: $text }) { id }',
    'addMember(input: { email: "nul@example.com", name: $text, role: VIEWER }) { id }',
    "addMember(input: { email: $text, role: VIEWER }) { id }",
    "createToken(input: { name: $text }) { secret }",
    "setFeatureFlag(key: $text, enabled: true) { key }",
    'publishArtifact(input: { key: "nul", provider: "x", name: "x", description: $text }) { key }',
    'delegateCloudProject(provider: "cloudflare", projectId: $text) { id }',
  ])("is refused with a NUL in %s", async (field) => {
    expect(await root.api.refusal(`mutation ($text: String!) { ${field} }`, { text: "a\0b" })).toMatch(
      /^BAD_INPUT: .*NUL/,
    );
  });
});

test.each([
  ["tenant", "slug", 'createTenant(input: { slug: "KEY" }) { id }'],
  ["member", "name", 'addMember(input: { serviceToken: "KEY", role: AGENT }) { id }'],
  ["token", "name", 'createToken(input: { name: "KEY" }) { secret }'],
  ["flag", "key", 'setFeatureFlag(key: "KEY", enabled: true) { key }'],
  ["artifact", "key", 'publishArtifact(input: { key: "KEY", provider: "x", name: "x" }) { key }'],
  ["cloud-project", "projectId", 'delegateCloudProject(provider: "cloudflare", projectId: "KEY") { id }'],
])("%s list gives each of more than a page once", async (command, field, mutation) => {
  const keys = Array.from({ length: 105 }, (_, index) => `many-${1000 + index}`);
  for (let start = 0; start < keys.length; start += 5) {
    const fields = keys
      .slice(start, start + 5)
      .map((key, index) => `m${index}: ${mutation.replace("KEY", key)}`);
    await root.api.ask(`mutation { ${fields.join(" ")} }`);
  }
  const listed = (await root.json(command, "list")).map((row) => row[field]);
  expect(listed.filter((key) => key.startsWith("many-")).sort()).toEqual(keys);
});
