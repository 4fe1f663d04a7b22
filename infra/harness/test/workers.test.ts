import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { listen } from "../src/loopback.ts";
import { answering, Harness, newFolder, textAt, workerForm } from "./harness.ts";

let harness: Harness;

beforeAll(async () => {
  harness = await Harness.start();
});

const upload = (name: string, source: string, bindings?: object[]) =>
  harness.call("PUT", `workers/scripts/${name}`, workerForm(source, bindings));

async function liveVersion(name: string): Promise<string> {
  return (await harness.must("GET", `workers/scripts/${name}/deployments`)).deployments[0].versions[0]
    .version_id;
}

function rollBack(name: string, version_id: string, query = "") {
  const body = { strategy: "percentage", versions: [{ version_id, percentage: 100 }] };
  return harness.call("POST", `workers/scripts/${name}/deployments${query}`, body);
}

test.for<[object, number]>([
  [{ type: "d1", id: "absent" }, 10181],
  [{ type: "kv_namespace", namespace_id: "absent" }, 10041],
  [{ type: "r2_bucket", bucket_name: "absent" }, 10085],
  [{ type: "queue", queue_name: "absent" }, 11000],
  [{ type: "service", service: "absent" }, 10143],
  [{ type: "inherit" }, 10057],
  [{ type: "ai" }, 10021],
])("an upload that binds %j is refused with %i", async ([binding, code]) => {
  expect(await upload("refused", answering("''"), [{ name: "B", ...binding }])).toMatchObject({
    status: 400,
    code,
  });
});

test("a Worker that cannot start or handles nothing is refused, and is not created", async () => {
  const thrown = await upload("refused", "throw new Error('at start-up')");
  expect(thrown).toMatchObject({
    code: 10021,
    message: expect.stringMatching(/^Uncaught Error: at start-up/),
  });
  expect(await upload("refused", "export default {}")).toMatchObject({ code: 10068 });
  expect(await upload("Bad.Name", answering("''"))).toMatchObject({ code: 10016 });
  expect(await harness.call("GET", "workers/scripts/refused/settings")).toMatchObject({
    status: 404,
    code: 10007,
  });
});

test("a rollback restores a version, and needs force once the secrets have changed", async () => {
  const origin = await harness.deploy("rolled", answering("'one ' + env.S"), [
    { type: "secret_text", name: "S", text: "old" },
  ]);
  const first = await liveVersion("rolled");
  await harness.deploy("rolled", answering("'two ' + env.S"));
  await harness.must("PUT", "workers/scripts/rolled/secrets", {
    type: "secret_text",
    name: "S",
    text: "new",
  });
  expect(await textAt(origin)).toBe("two new");

  expect(await rollBack("rolled", first)).toMatchObject({
    code: 10220,
    message: expect.stringMatching(/changed: S$/),
  });
  expect(await rollBack("rolled", first, "?force=true")).toMatchObject({ status: 200 });
  expect(await textAt(origin)).toBe("one old");
  expect(await harness.call("DELETE", "workers/scripts/rolled/secrets/S")).toMatchObject({ code: 10215 });
});

test("secrets changed at the same time are all kept, and settings can be edited in place", async () => {
  const script = "workers/scripts/edited";
  const origin = await harness.deploy("edited", answering("Object.entries(env).sort().join(' ')"), [
    { type: "plain_text", name: "V", text: "1" },
    { type: "secret_text", name: "GONE", text: "x" },
  ]);
  const form = new FormData();
  form.set("settings", JSON.stringify({ bindings: [{ type: "plain_text", name: "V", text: "2" }] }));
  await Promise.all([
    harness.must("PUT", `${script}/secrets`, { type: "secret_text", name: "A", text: "a" }),
    harness.must("PATCH", `${script}/secrets-bulk`, { secrets: { B: { text: "b" }, GONE: null } }),
    harness.must("PATCH", `${script}/settings`, form),
  ]);
  expect(await textAt(origin)).toBe("A,a B,b V,2");
  expect(await harness.call("DELETE", `${script}/secrets/GONE`)).toMatchObject({ status: 404, code: 10056 });
});

test("bindings to deleted resources fail when used, and no rollback returns to them", async () => {
  const { uuid } = await harness.must("POST", "d1/database", { name: "doomed" });
  const { id } = await harness.must("POST", "storage/kv/namespaces", { title: "doomed" });
  await harness.must("POST", "r2/buckets", { name: "doomed" });
  await harness.deploy("callee", answering("''"));
  const uses = `[env.DB.prepare("SELECT 1").all(), env.KV.get("k"), env.R2.get("k"),
    env.CALLEE.fetch("http://callee/").then(({ ok }) => ok || Promise.reject())]`;
  const origin = await harness.deploy(
    "orphan",
    answering(`(await Promise.allSettled(${uses})).map((use) => use.status).join()`),
    [
      { type: "d1", name: "DB", id: uuid },
      { type: "kv_namespace", name: "KV", namespace_id: id },
      { type: "r2_bucket", name: "R2", bucket_name: "doomed" },
      { type: "service", name: "CALLEE", service: "callee" },
    ],
  );
  expect(await textAt(origin)).toBe("fulfilled,fulfilled,fulfilled,fulfilled");

  expect(await harness.call("DELETE", "workers/scripts/callee")).toMatchObject({ code: 10142 });
  for (const path of [
    `d1/database/${uuid}`,
    `storage/kv/namespaces/${id}`,
    "r2/buckets/doomed",
    "workers/scripts/callee?force=true",
  ]) {
    await harness.must("DELETE", path);
  }
  expect(await textAt(origin)).toBe("rejected,rejected,rejected,rejected");
  expect(await rollBack("orphan", await liveVersion("orphan"))).toMatchObject({ code: 10181 });
});

test("a caller reaches the new version of the Worker that it binds", async () => {
  await harness.deploy("inner", answering("'one'"));
  const outer = await harness.deploy("outer", answering("(await env.INNER.fetch(request)).body"), [
    { type: "service", name: "INNER", service: "inner" },
  ]);
  expect(await textAt(outer)).toBe("one");
  await harness.deploy("inner", answering("'two'"));
  expect(await textAt(outer)).toBe("two");
});

test("creating and using resources restarts no Worker, nor does a deploy until it is needed", async () => {
  const origin = await harness.deploy("counter", `let count = 0; ${answering("++count")}`);
  expect(await textAt(origin)).toBe("1");
  for (const name of ["new-a", "new-b", "new-c"]) {
    const { uuid } = await harness.must("POST", "d1/database", { name });
    await harness.must("POST", `d1/database/${uuid}/query`, { sql: "SELECT 1" });
    await harness.must("POST", "r2/buckets", { name });
    await harness.must("GET", `r2/buckets/${name}/objects`);
  }
  await harness.deploy("bystander", answering("''"));
  expect(await textAt(origin)).toBe("2");
});

test("a Worker's fetch reaches loopback and nothing else", async () => {
  const server = createServer((request, response) => {
    if (request.url === "/away") response.writeHead(302, { Location: "http://elsewhere.invalid/" });
    response.end("reached");
  });
  onTestFinished(() => void server.close());
  const local = `http://127.0.0.1:${await listen(server, 0)}`;
  const origin = await harness.deploy(
    "caller",
    answering("await fetch(await request.text()).then((r) => r.text(), (e) => e.message)"),
  );
  const through = (url: string) => textAt(origin, { method: "POST", body: url });

  expect(await through(local)).toBe("reached");
  expect(await through("https://outside.invalid/")).toContain("refused a request to outside.invalid");
  expect(await through(`${local}/away`)).toContain("refused a request to elsewhere.invalid");
});

test("a stand-in gets the requests for its hostnames, and is told which was meant", async () => {
  const standIn = async (pattern: string) => {
    const server = createServer(async (request, response) => {
      const { method, headers, url } = request;
      response.end(`${pattern}: ${method} ${headers["x-forwarded-host"]}${url} ${await text(request)}`);
    });
    onTestFinished(() => void server.close());
    return `--stand-in=${pattern}=${await listen(server, 0)}`;
  };
  const options = [await standIn("*.cloud.invalid"), await standIn("own.cloud.invalid")];
  const diverting = await Harness.start(newFolder(), ...options);
  const init = '{ method: "PUT", body: "hi", headers: { "X-Forwarded-Host": "made.up" } }';
  const origin = await diverting.deploy(
    "caller",
    answering(`await fetch(await request.text(), ${init}).then((r) => r.text(), (e) => e.message)`),
  );
  const through = (url: string) => textAt(origin, { method: "POST", body: url });

  expect(await through("https://a.b.cloud.invalid/c%2Fd?e")).toBe(
    "*.cloud.invalid: PUT a.b.cloud.invalid/c%2Fd?e hi",
  );
  expect(await through("https://own.cloud.invalid/")).toBe("own.cloud.invalid: PUT own.cloud.invalid/ hi");
  for (const host of ["cloud.invalid", "notcloud.invalid", "a.cloud.invalid.other.invalid"])
    expect(await through(`https://${host}/`)).toContain(`refused a request to ${host}`);
});

test.for(["*.cloud.invalid=elsewhere.invalid:80", "*=80", "a.*.invalid=80"])(
  "the stand-in %s is refused",
  async (given) => {
    await expect(Harness.start(newFolder(), "--stand-in", given)).rejects.toThrow(
      "not a hostname and a port",
    );
  },
);

test("bodies stream both ways, cookies stay apart, and an unread body or an exception harms no later request", async () => {
  const origin = await harness.deploy(
    "echo",
    `export default { fetch(request) {
      if (request.url.endsWith("/throw")) throw new Error("as asked");
      if (request.url.endsWith("/ignore")) return new Response("ignored");
      return new Response(request.body, { headers: [["Set-Cookie", "a=1"], ["Set-Cookie", "b=2"]] });
    } }`,
  );
  const { readable, writable } = new TextEncoderStream();
  const writer = writable.getWriter();
  void writer.write("first");
  const response = await fetch(origin, { method: "POST", body: readable, duplex: "half" });
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  expect((await reader?.read())?.value).toBe("first");
  await writer.close();
  expect((await reader?.read())?.done).toBe(true);
  expect(response.headers.getSetCookie()).toEqual(["a=1", "b=2"]);

  for (const size of [10, 50_000, 200_000, 3_000_000]) {
    for (let round = 0; round < 10; round++) {
      expect(await textAt(`${origin}/ignore`, { method: "POST", body: "x".repeat(size) })).toBe("ignored");
      expect((await fetch(`${origin}/throw`)).status).toBe(500);
    }
  }
});

test("a hostname answers only through its workers.dev flag, or a route with a proxied record", async () => {
  const workersDev = await harness.deploy("site", answering("'site'"));
  await harness.deploy("admin", answering("'admin'"));
  await harness.must("POST", "workers/scripts/site/subdomain", { enabled: false });
  expect((await fetch(workersDev)).status).toBe(404);

  const zone = `/zones/${(await harness.must("POST", "/local/zones", { name: "example.test" })).id}`;
  const origin = await harness.origin("www.example.test");
  const record = await harness.must("POST", `${zone}/dns_records`, {
    type: "AAAA",
    name: "www",
    content: "100::",
  });
  await harness.must("POST", `${zone}/workers/routes`, { pattern: "*.example.test/*", script: "site" });
  await harness.must("POST", `${zone}/workers/routes`, {
    pattern: "www.example.test/admin*",
    script: "admin",
  });
  expect((await fetch(origin)).status).toBe(530);

  await harness.must("PATCH", `${zone}/dns_records/${record.id}`, { proxied: true });
  expect([await textAt(origin), await textAt(`${origin}/admin/users`)]).toEqual(["site", "admin"]);
  await harness.must("DELETE", "workers/scripts/site");
  expect((await fetch(origin)).status).toBe(522);

  await harness.must("PUT", "workers/domains", { hostname: "own.example.test", service: "admin" });
  expect(await textAt(await harness.origin("own.example.test"))).toBe("admin");
});

test("a malformed cron is refused, and a failing one is reported", async () => {
  await harness.deploy("timed", answering("''", "scheduled() { throw new Error('as asked'); }"));
  for (const cron of ["* * * * * *", "61 * * * *", "@daily"]) {
    expect(await harness.call("PUT", "workers/scripts/timed/schedules", [{ cron }])).toMatchObject({
      code: 10100,
    });
  }
  await harness.must("PUT", "workers/scripts/timed/schedules", [{ cron: "0 0 1 1 *" }]);
  expect(await harness.must("POST", "/local/crons/timed")).toEqual({
    fired: [{ cron: "0 0 1 1 *", outcome: "exception" }],
  });
});

test("an asset manifest cannot name a path outside its site", async () => {
  const manifest = { "/../account.json": { hash: "0".repeat(32), size: 1 } };
  expect(
    await harness.call("POST", "workers/scripts/site/assets-upload-session", { manifest }),
  ).toMatchObject({ status: 400 });
});

test("in a crowded account, an old Worker and the one that it calls start when they are used", async () => {
  await upload("old-callee", answering("'called'"));
  const origin = await harness.deploy("old-caller", answering("await (await env.S.fetch(request)).text()"), [
    { type: "service", name: "S", service: "old-callee" },
  ]);
  for (let index = 0; index < 16; index++) await upload(`newer-${index}`, answering("''"));
  expect(await textAt(await harness.deploy("newest", answering("'new'")))).toBe("new");
  expect(await textAt(origin)).toBe("called");
});
