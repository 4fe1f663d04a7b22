import { beforeAll, expect, test } from "vitest";
import { answering, Harness, type Json, textAt } from "./harness.ts";

/** Sends what it is posted to the queue in the path. Records each batch, then does as each message says. */
const WORKER = `
export default {
  async fetch(request, env) {
    const queue = env[new URL(request.url).pathname.slice(1)];
    if (request.method === "PUT") {
      await queue.send(new Map([["a", 1]]), { contentType: "v8" });
      await queue.send(Uint8Array.of(1, 2), { contentType: "bytes" });
      return new Response("sent");
    }
    const messages = await request.json();
    const sending = messages.length > 1 ? queue.sendBatch(messages) : queue.send(messages[0].body, messages[0]);
    return sending.then(() => new Response("sent"), (error) => new Response(error.message));
  },
  async queue({ queue, messages }, env) {
    const show = (body) => body instanceof Map ? [...body] : body instanceof ArrayBuffer ? [...new Uint8Array(body)] : body;
    const batch = JSON.stringify(messages.map(({ body, attempts }) => [show(body), attempts]));
    await env.DB.prepare("INSERT INTO batches VALUES (?, ?)").bind(queue, batch).run();
    for (const message of messages) {
      if (message.body === "ack") message.ack();
      if (message.body === "retry") message.retry();
      if (message.body === "retry later") message.retry({ delaySeconds: 3600 });
    }
    if (messages.some(({ body }) => body === "throw")) throw new Error("as asked");
  },
};`;

const QUEUES = ["kinds", "batches", "retries", "throws", "delays", "paused", "limits", "restarts"];
const ids = new Map<string, string>();
let harness: Harness;
let origin: string;
let database: string;

const path = (queue: string, rest = "") => `queues/${ids.get(queue)}${rest}`;
const send = (queue: string, ...messages: object[]) =>
  textAt(`${origin}/${queue}`, { method: "POST", body: JSON.stringify(messages) });
const backlog = async (queue: string) => (await harness.must("GET", path(queue, "/metrics"))).backlog_count;

function consume(queue: string, settings: object = {}, dead_letter_queue?: string) {
  const consumer = {
    type: "worker",
    script_name: "app",
    dead_letter_queue,
    settings: { max_wait_time_ms: 0, ...settings },
  };
  return harness.must("POST", path(queue, "/consumers"), consumer);
}

async function batches(queue: string): Promise<Json[]> {
  const query = { sql: "SELECT batch FROM batches WHERE queue = ? ORDER BY rowid", params: [queue] };
  const [{ results }] = await harness.must("POST", `d1/database/${database}/query`, query);
  return results.map(({ batch }: Json) => JSON.parse(batch));
}

beforeAll(async () => {
  harness = await Harness.start();
  database = (await harness.must("POST", "d1/database", { name: "log" })).uuid;
  await harness.must("POST", `d1/database/${database}/query`, { sql: "CREATE TABLE batches (queue, batch)" });
  for (const queue_name of QUEUES)
    ids.set(queue_name, (await harness.must("POST", "queues", { queue_name })).queue_id);
  const producers = QUEUES.map((name) => ({ type: "queue", name, queue_name: name }));
  origin = await harness.deploy("app", WORKER, [{ type: "d1", name: "DB", id: database }, ...producers]);
});

test("messages of every content type, from a Worker or the API, wait for a consumer and arrive intact", async () => {
  await send("kinds", { body: { a: ["é"] } });
  await send("kinds", { body: "plain é", contentType: "text" });
  await fetch(`${origin}/kinds`, { method: "PUT" });
  await harness.must("POST", path("kinds", "/messages"), { body: "api", content_type: "text" });
  await harness.must("POST", path("kinds", "/messages/batch"), { messages: [{ body: { b: 2 } }] });
  expect(await backlog("kinds")).toBe(6);

  await consume("kinds");
  const bodies = [{ a: ["é"] }, "plain é", [["a", 1]], [1, 2], "api", { b: 2 }];
  await expect.poll(() => batches("kinds")).toEqual([bodies.map((body) => [body, 1])]);
  await expect.poll(() => backlog("kinds")).toBe(0);
});

test("a full batch goes at once, and a part of one when the wait is over", async () => {
  const { consumer_id } = await consume("batches", { batch_size: 2, max_wait_time_ms: 60_000 });
  await send("batches", { body: 1 }, { body: 2 }, { body: 3 });
  await expect.poll(() => backlog("batches")).toBe(1);
  expect(await batches("batches")).toHaveLength(1);

  const impatient = {
    type: "worker",
    script_name: "app",
    settings: { batch_size: 2, max_wait_time_ms: 500 },
  };
  await harness.must("PUT", path("batches", `/consumers/${consumer_id}`), impatient);
  await expect.poll(async () => (await batches("batches"))[1]).toEqual([[3, 1]]);
});

test("a message that uses up its retries goes to the dead-letter queue, which is created by being named", async () => {
  await consume("retries", { max_retries: 2 }, "dead");
  ids.set("dead", (await harness.must("GET", "queues?name=dead"))[0].queue_id);
  await consume("dead", { max_retries: 0 });
  await send("retries", { body: "retry" });

  await expect.poll(() => batches("dead")).toEqual([[["retry", 1]]]);
  expect(await batches("retries")).toEqual([1, 2, 3].map((attempt) => [["retry", attempt]]));
});

test("a handler that throws gets its batch again, less what it acknowledged", async () => {
  await consume("throws", { max_retries: 1 });
  await send("throws", { body: "ack" }, { body: "throw" });
  await expect.poll(() => backlog("throws")).toBe(0);
  expect((await batches("throws")).flat()).toEqual([
    ["ack", 1],
    ["throw", 1],
    ["throw", 2],
  ]);
});

test("delayed messages and delayed retries stay in the backlog until they are due or purged", async () => {
  await consume("delays", { retry_delay: 3600 });
  await send("delays", { body: "next hour", delaySeconds: 3600 });
  await send("delays", { body: "retry" }, { body: "retry later" }, { body: "next second", delaySeconds: 1 });

  await expect
    .poll(async () => (await batches("delays")).flat())
    .toEqual([
      ["retry", 1],
      ["retry later", 1],
      ["next second", 1],
    ]);
  await expect.poll(() => backlog("delays")).toBe(3);
  await harness.must("POST", path("delays", "/purge"), { delete_messages_permanently: true });
  expect(await backlog("delays")).toBe(0);
});

test("a paused queue keeps its messages until it is resumed", async () => {
  await consume("paused");
  await harness.must("PATCH", path("paused"), { settings: { delivery_paused: true } });
  await send("paused", { body: "first" });
  await send("paused", { body: "second" });
  expect(await batches("paused")).toEqual([]);

  await harness.must("PUT", path("paused"), { settings: {} });
  await expect
    .poll(() => batches("paused"))
    .toEqual([
      [
        ["first", 1],
        ["second", 1],
      ],
    ]);
});

test("a message past the size limit is refused with the cause", async () => {
  const body = "x".repeat(128_001);
  expect(await send("limits", { body })).toContain("at most 128000 bytes");
  expect(await harness.call("POST", path("limits", "/messages"), { body })).toMatchObject({ status: 413 });
  expect(await backlog("limits")).toBe(0);
});

test("deploying other Workers fails no request to this one and loses none of its messages", async () => {
  await consume("restarts");
  let deploying = true;
  const sent: string[] = [];
  const traffic = [0, 1, 2].map(async (client) => {
    for (let n = 0; deploying; n++) {
      sent.push(`${client}-${n}`);
      expect(await send("restarts", { body: `${client}-${n}`, delaySeconds: n % 2 })).toBe("sent");
    }
  });

  for (const release of ["one", "two"]) {
    const others = ["a", "b"].map(async (name) =>
      textAt(await harness.deploy(name, answering(`'${release}'`))),
    );
    expect(await Promise.all(others)).toEqual([release, release]);
  }
  deploying = false;
  await Promise.all(traffic);

  await expect.poll(() => backlog("restarts")).toBe(0);
  expect((await batches("restarts")).flat().sort()).toEqual(sent.map((body) => [body, 1]).sort());
});

test("deletion is interlocked: first the consumer, then the Worker, then the queue", async () => {
  const code = async (method: string, target: string, body?: object) =>
    (await harness.call(method, target, body)).code;
  const queue = `queues/${(await harness.must("POST", "queues", { queue_name: "locked" })).queue_id}`;
  await harness.deploy("user", answering("''", "queue() {}"), [
    { type: "queue", name: "Q", queue_name: "locked" },
  ]);
  await harness.deploy("deaf", answering("''"));
  const attach = (script_name: string) => code("POST", `${queue}/consumers`, { type: "worker", script_name });
  expect([await attach("absent"), await attach("deaf"), await attach("user"), await attach("user")]).toEqual([
    10007,
    11001,
    undefined,
    11004,
  ]);

  expect(await code("DELETE", "workers/scripts/user?force=true")).toBe(10064);
  const [{ consumer_id }] = await harness.must("GET", `${queue}/consumers`);
  await harness.must("DELETE", `${queue}/consumers/${consumer_id}`);
  expect(await code("DELETE", `${queue}/consumers/${consumer_id}`)).toBe(11006);
  expect(await code("DELETE", queue)).toBe(11005);
  await harness.must("DELETE", "workers/scripts/user");
  await harness.must("DELETE", queue);
  expect(await code("GET", queue)).toBe(11000);
});
