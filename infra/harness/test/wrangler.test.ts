import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { beforeAll, expect, test } from "vitest";
import { Harness, type Json, newFolder, textAt } from "./harness.ts";

const WRANGLER = join(
  dirname(createRequire(import.meta.url).resolve("wrangler/package.json")),
  "bin/wrangler.js",
);

const WORKER = `
import empty from "./empty.wasm";
export default {
  async fetch(request, env) {
    if (request.method === "POST") return new Response("unread");
    await env.JOBS.send("from fetch");
    return Response.json({
      url: request.url,
      build: env.BUILD,
      secret: env.SECRET,
      wasm: empty instanceof WebAssembly.Module,
      page: await (await env.SITE.fetch("http://site/")).text(),
      audit: await env.DB.prepare("SELECT text FROM audit").first("text"),
    });
  },
  async queue({ messages }, env) { await env.FILES.put("queue", messages[0].body); },
  async scheduled({ cron }, env) { await env.CONFIG.put("cron", cron); },
};`;

const MIGRATION = `-- notes; and their audit
CREATE TABLE notes (text TEXT);
CREATE TABLE audit (text TEXT);
CREATE TRIGGER audited AFTER INSERT ON notes BEGIN
  INSERT INTO audit VALUES (CASE WHEN new.text = '' THEN 'empty' ELSE new.text END);
END;
INSERT INTO notes VALUES ('one; two');
-- the end`;

const project = newFolder();
let harness: Harness;
let origin: string;
let namespace: string;
let config: Json;

function write(path: string, contents: string | Uint8Array): void {
  mkdirSync(dirname(join(project, path)), { recursive: true });
  writeFileSync(join(project, path), contents);
}

function wrangler(...args: string[]) {
  write("wrangler.json", JSON.stringify(config));
  const env = {
    PATH: process.env.PATH,
    HOME: project,
    CI: "true",
    CLOUDFLARE_API_BASE_URL: harness.ready.apiBaseUrl,
    CLOUDFLARE_API_TOKEN: harness.ready.apiToken,
    CLOUDFLARE_ACCOUNT_ID: harness.ready.accountId,
    CLOUDFLARE_CF_FETCH_ENABLED: "false",
    WRANGLER_HIDE_BANNER: "true",
    WRANGLER_SEND_ERROR_REPORTS: "false",
    WRANGLER_SEND_METRICS: "false",
  };
  return promisify(execFile)(process.execPath, [WRANGLER, ...args], { cwd: project, env });
}

const answer = async (): Promise<Json> => (await fetch(`${origin}/api?x=1`)).json();

beforeAll(async () => {
  harness = await Harness.start();
  const { uuid } = await harness.must("POST", "d1/database", { name: "app" });
  namespace = (await harness.must("POST", "storage/kv/namespaces", { title: "config" })).id;
  await harness.must("POST", "r2/buckets", { name: "files" });
  await harness.must("POST", "queues", { queue_name: "jobs" });
  config = {
    name: "app",
    main: "src/index.js",
    compatibility_date: "2026-01-01",
    workers_dev: true,
    vars: { BUILD: "first" },
    d1_databases: [{ binding: "DB", database_name: "app", database_id: uuid }],
    kv_namespaces: [{ binding: "CONFIG", id: namespace }],
    r2_buckets: [{ binding: "FILES", bucket_name: "files" }],
    queues: {
      producers: [{ binding: "JOBS", queue: "jobs" }],
      consumers: [{ queue: "jobs", max_batch_timeout: 0 }],
    },
    triggers: { crons: ["0 0 1 1 *"] },
    assets: {
      directory: "site",
      binding: "SITE",
      not_found_handling: "single-page-application",
      run_worker_first: ["/api"],
    },
  };
  write("src/index.js", WORKER);
  write("src/empty.wasm", Uint8Array.of(0, 0x61, 0x73, 0x6d, 1, 0, 0, 0));
  write("site/index.html", "<h1>home</h1>");
  write("site/styles/app.css", "h1 {}");
  write("site/_headers", "/*\n  X-Frame-Options: DENY\n");
  write("migrations/0001_notes.sql", MIGRATION);
  write("secrets.json", JSON.stringify({ SECRET: "hush" }));

  await Promise.all([
    wrangler("d1", "migrations", "apply", "DB", "--remote"),
    wrangler("deploy", "--no-x-provision", "--message", "release one", "--secrets-file", "secrets.json"),
  ]);
  origin = await harness.origin("app.local.workers.dev");
});

test("a deployed Worker runs with its bindings, on a migrated database, at the URL that the client used", async () => {
  expect(await answer()).toEqual({
    url: `${origin}/api?x=1`,
    build: "first",
    secret: "hush",
    wasm: true,
    page: "<h1>home</h1>",
    audit: "one; two",
  });
});

test("static assets are served with their headers and the single-page fallback", async () => {
  const styles = await fetch(`${origin}/styles/app.css`);
  expect(styles.headers.get("Content-Type")).toContain("text/css");
  expect(styles.headers.get("X-Frame-Options")).toBe("DENY");
  expect(await textAt(`${origin}/some/page`)).toBe("<h1>home</h1>");
});

test("a Worker behind static assets may answer without reading the request", async () => {
  for (const size of [10, 20_000, 3_000_000]) {
    for (let round = 0; round < 20; round++) {
      expect(await textAt(`${origin}/api`, { method: "POST", body: "x".repeat(size) })).toBe("unread");
    }
  }
});

test("queue and cron events reach a Worker that has static assets", async () => {
  await answer();
  await expect
    .poll(async () => (await harness.fetch("GET", "r2/buckets/files/objects/queue")).text())
    .toBe("from fetch");

  expect(await harness.must("POST", "/local/crons/app")).toEqual({
    fired: [{ cron: "0 0 1 1 *", outcome: "ok" }],
  });
  expect(await (await harness.fetch("GET", `storage/kv/namespaces/${namespace}/values/cron`)).text()).toBe(
    "0 0 1 1 *",
  );
});

test("what was deployed can be read back, except the values of secrets", async () => {
  const settings = await harness.must("GET", "workers/scripts/app/settings");
  expect(settings).toMatchObject({
    compatibility_date: "2026-01-01",
    annotations: { "workers/message": "release one" },
  });
  expect(settings.bindings).toContainEqual({ type: "secret_text", name: "SECRET" });

  const { deployments } = await harness.must("GET", "workers/scripts/app/deployments");
  const version = await harness.must(
    "GET",
    `workers/scripts/app/versions/${deployments[0].versions[0].version_id}`,
  );
  expect(version).toMatchObject({
    annotations: { "workers/message": "release one" },
    metadata: { source: "wrangler" },
  });
  expect(JSON.stringify([settings, version])).not.toContain("hush");
});

test("a second deploy replaces code and assets and keeps the secrets", async () => {
  config.vars.BUILD = "second";
  write("site/index.html", "<h1>new home</h1>");
  await wrangler("deploy", "--no-x-provision", "--message", "release two");

  expect(await answer()).toMatchObject({ build: "second", page: "<h1>new home</h1>", secret: "hush" });
  expect((await harness.must("GET", "workers/scripts/app/settings")).annotations["workers/message"]).toBe(
    "release two",
  );
});

test("wrangler is refused a Worker that throws at start-up, and the previous version goes on serving", async () => {
  const before = await answer();
  write("src/index.js", `throw new Error("broken release");\n${WORKER}`);

  await expect(wrangler("deploy", "--no-x-provision")).rejects.toThrow(/broken release.*10021/s);
  expect(await answer()).toEqual(before);
});

test("wrangler used no endpoint that the harness lacks", () => {
  expect(harness.stderr()).not.toContain("not modelled");
});
