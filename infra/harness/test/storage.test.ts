import { readdirSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { answering, Harness, textAt } from "./harness.ts";

const AWKWARD_KEY = "a/b c%2F?é#";

let harness: Harness;
let database: string;
let namespace: string;

beforeAll(async () => {
  harness = await Harness.start();
  database = `d1/database/${(await harness.must("POST", "d1/database", { name: "db" })).uuid}`;
  namespace = `storage/kv/namespaces/${(await harness.must("POST", "storage/kv/namespaces", { title: "kv" })).id}`;
  await harness.must("POST", "r2/buckets", { name: "files" });
});

const query = (body: object) => harness.call("POST", `${database}/query`, body);

test("a D1 batch gives one result for each statement, or fails as a whole", async () => {
  const { result } = await query({
    batch: [
      { sql: "CREATE TABLE t (a UNIQUE)" },
      { sql: "INSERT INTO t VALUES (?)", params: ["x"] },
      { sql: "SELECT a FROM t" },
    ],
  });
  expect(result).toMatchObject([{ success: true }, { meta: { changes: 1 } }, { results: [{ a: "x" }] }]);

  const failed = await query({ sql: "INSERT INTO t VALUES ('y'); INSERT INTO t VALUES ('x')" });
  expect(failed).toMatchObject({
    status: 400,
    code: 7500,
    message: expect.stringContaining("UNIQUE constraint failed"),
  });
  expect((await query({ sql: "SELECT count(*) AS n FROM t" })).result[0].results).toEqual([{ n: 1 }]);
});

test("raw rows keep the order and duplicates of columns, and numbers are bound as text", async () => {
  const sql = "SELECT 'x' AS a, 1, 'y' AS a, typeof(?) AS t, ? AS n, x'01ff' AS b";
  const [{ results }] = await harness.must("POST", `${database}/raw`, { sql, params: [5, null] });
  expect(results).toEqual({
    columns: ["a", "1", "a", "t", "n", "b"],
    rows: [["x", 1, "y", "text", null, [1, 255]]],
  });
});

test("D1's limits hold", async () => {
  const bound = (count: number) =>
    query({ sql: `SELECT 1 IN (${Array(count).fill("?")})`, params: Array(count).fill("1") });
  const long = (length: number) => query({ sql: `SELECT '${"x".repeat(length)}' = ''` });
  expect(await bound(100)).toMatchObject({ status: 200 });
  expect(await bound(101)).toMatchObject({
    code: 7500,
    message: expect.stringContaining("too many SQL variables"),
  });
  expect(await long(99_000)).toMatchObject({ status: 200 });
  expect(await long(100_000)).toMatchObject({ code: 7500, message: expect.stringContaining("too long") });
  expect(await query({ sql: "BEGIN; SELECT 1; COMMIT" })).toMatchObject({ code: 7500 });
  expect(await query({ sql: "SELECT ?; SELECT 2", params: ["1"] })).toMatchObject({ code: 7400 });
});

test("KV keeps bytes, metadata and expiry under any key", async () => {
  const expiration = Math.floor(Date.now() / 1000) + 3600;
  const pairs = [
    { key: AWKWARD_KEY, value: "AP8=", base64: true, metadata: { m: 1 }, expiration },
    { key: "plain", value: '{"a":1}' },
  ];
  expect(await harness.must("PUT", `${namespace}/bulk`, pairs)).toEqual({
    successful_key_count: 2,
    unsuccessful_keys: [],
  });
  expect(await harness.must("GET", `${namespace}/keys`)).toEqual([
    { name: AWKWARD_KEY, metadata: { m: 1 }, expiration },
    { name: "plain" },
  ]);
  const value = await harness.fetch("GET", `${namespace}/values/${encodeURIComponent(AWKWARD_KEY)}`);
  expect(new Uint8Array(await value.arrayBuffer())).toEqual(Uint8Array.of(0, 255));
  const { values } = await harness.must("POST", `${namespace}/bulk/get`, {
    keys: ["plain", "absent"],
    type: "json",
  });
  expect(values).toEqual({ plain: { a: 1 }, absent: null });

  await harness.must("POST", `${namespace}/bulk/delete`, [AWKWARD_KEY, "plain"]);
  expect(await harness.call("GET", `${namespace}/values/plain`)).toMatchObject({ status: 404, code: 10009 });
  expect(await harness.call("PUT", `${namespace}/values/k?expiration_ttl=59`, new Blob(["v"]))).toMatchObject(
    { code: 10034 },
  );
});

test("R2 keeps bytes and metadata under any key, and a bucket with objects cannot be deleted", async () => {
  const object = `r2/buckets/files/objects/${encodeURIComponent(AWKWARD_KEY)}`;
  await harness.must("PUT", object, new Blob([Uint8Array.of(0, 255)], { type: "image/png" }));
  const write = "(await env.R2.put('from/worker', '', { customMetadata: { by: 'worker' } })).key";
  await textAt(
    await harness.deploy("writer", answering(write), [
      { type: "r2_bucket", name: "R2", bucket_name: "files" },
    ]),
  );

  expect(await harness.must("GET", "r2/buckets/files/objects")).toMatchObject([
    { key: AWKWARD_KEY, size: 2, http_metadata: { contentType: "image/png" } },
    { key: "from/worker", size: 0, custom_metadata: { by: "worker" } },
  ]);
  const read = await harness.fetch("GET", object);
  expect([read.headers.get("Content-Type"), new Uint8Array(await read.arrayBuffer())]).toEqual([
    "image/png",
    Uint8Array.of(0, 255),
  ]);

  expect(await harness.call("DELETE", "r2/buckets/files")).toMatchObject({ status: 409, code: 10008 });
  await harness.must("DELETE", "r2/buckets/files/objects/from/worker");
  expect(await harness.call("GET", "r2/buckets/files/objects/from/worker")).toMatchObject({
    status: 404,
    code: 10007,
  });
});

test("deleting a resource removes its files", async () => {
  const files = () => readdirSync(join(harness.dataDir, "storage"), { recursive: true }).sort();
  await query({ sql: "SELECT 1" });
  await harness.must("GET", `${namespace}/keys`);
  const before = files();

  const { uuid } = await harness.must("POST", "d1/database", { name: "brief" });
  const { id } = await harness.must("POST", "storage/kv/namespaces", { title: "brief" });
  await harness.must("POST", `d1/database/${uuid}/query`, { sql: "CREATE TABLE t (a)" });
  await harness.must("PUT", `storage/kv/namespaces/${id}/values/k`, new Blob(["v"]));
  expect(files()).not.toEqual(before);
  await harness.must("DELETE", `d1/database/${uuid}`);
  await harness.must("DELETE", `storage/kv/namespaces/${id}`);
  expect(files()).toEqual(before);
});
