// Producers, dead letters and notifications, on workerd.

import { createHmac } from "node:crypto";
import { once } from "node:events";
import { cpSync, writeFileSync } from "node:fs";
import type { IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { Ajv2020 } from "ajv/dist/2020.js";
import { afterAll, beforeAll, expect, test } from "vitest";
import { QUIET_WRANGLER } from "../../scripts/commands/dev-wrangler.ts";
import { type Client, clientAt } from "../support/client.ts";
import { type Dev, startInstalledDev } from "../support/dev.ts";
import { httpServer } from "../support/http.ts";
import { CHECKOUT, readJson, scratch, start } from "../support/program.ts";

const SECRET_PATH = "/services/hunter2";

const posts: { path: string; status: number; headers: IncomingHttpHeaders; body: string }[] = [];
let status = 200;
const receiver = httpServer(async (request, response) => {
  posts.push({ path: request.url, headers: request.headers, body: await text(request), status });
  response.writeHead(status).end("ok");
});
const postsOf = (type: string) => posts.filter(({ body }) => JSON.parse(body).type === type);

let dev: Dev;
let root: Client;
let agentToken: string;

beforeAll(async () => {
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  dev = await startInstalledDev();
  root = clientAt(dev.apiUrl, dev.token);
  agentToken = (await root.newMember("producer", "agent")).issued.token;
  const document = {
    format: 1,
    origins: [{ name: "chat", url: `http://127.0.0.1:${(receiver.address() as AddressInfo).port}` }],
    notifications: [{ name: "chat", origin: "chat", path: { secret: "chat-path" } }],
  };
  await root.api.ask(
    `mutation ($document: JSON!, $path: String!) {
      applyCatalog(document: $document, baseVersion: 0) { version }
      setSecret(name: "chat-path", value: $path) { name }
    }`,
    { document, path: SECRET_PATH },
  );
});

afterAll(() => void receiver.close());

async function commands(operation: string) {
  const query =
    "query ($operation: String) { commands(filter: { operation: $operation }) { nodes { id state } } }";
  return (await root.api.ask(query, { operation })).commands.nodes;
}

async function publish(queue: string, messages: unknown[]) {
  const { queue_id } = await dev.account.queue(`mnemose-${queue}-dev`);
  await dev.account.call("POST", `queues/${queue_id}/messages/batch`, {
    messages: messages.map((body) => ({ body, content_type: typeof body === "string" ? "text" : "json" })),
  });
}

async function expectSigned({ headers, body }: (typeof posts)[number]) {
  const key = (await root.text("notification", "key")).trim();
  expect(key).toMatch(/^whsec_/);
  const hmac = createHmac("sha256", Buffer.from(key.slice("whsec_".length), "base64"));
  hmac.update(`${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${body}`);
  expect(headers["webhook-signature"]).toBe(`v1,${hmac.digest("base64")}`);
  expect(Math.abs(Number(headers["webhook-timestamp"]) - Date.now() / 1000)).toBeLessThan(300);
}

test("`notification test` tells whether the receiver took a signed post", async () => {
  status = 404;
  const failed = await dev.mnemose(["notification", "test"]);
  expect(failed).toMatchObject({ code: 1, stdout: expect.stringContaining("the receiver answered 404") });
  status = 200;
  expect(await root.json("notification", "test")).toEqual([{ name: "chat", delivered: true, failure: null }]);
  await expectSigned(postsOf("notification.test")[1]);
});

test("the example producer's request waits at the gate, and a receiver that failed is then told", async () => {
  const cwd = scratch();
  cpSync(join(CHECKOUT, "examples/producer/index.ts"), join(cwd, "index.ts"));
  const config = readJson(CHECKOUT, "examples/producer/wrangler.json");
  config.queues.producers[0].queue = "mnemose-commands-dev";
  writeFileSync(join(cwd, "wrangler.json"), JSON.stringify(config));
  writeFileSync(join(cwd, "secrets.json"), JSON.stringify({ MNEMOSE_TOKEN: agentToken }));
  const wrangler = join(CHECKOUT, "node_modules/wrangler/bin/wrangler.js");
  const deployed = await start(process.execPath, [wrangler, "deploy", "--secrets-file", "secrets.json"], {
    cwd,
    env: { ...dev.env, ...QUIET_WRANGLER },
  }).ended;
  expect(deployed.code, deployed.stderr).toBe(0);

  status = 503;
  for (const _ of ["once", "twice"]) await dev.account.call("POST", `/local/crons/${config.name}`);
  await expect.poll(() => postsOf("approval.needed")).not.toHaveLength(0);
  const waiting = await commands("flag.set");
  expect(waiting).toEqual([{ id: expect.any(String), state: "AWAITING_APPROVAL" }]);

  const owed = () => dev.account.sql("dev", "SELECT untold FROM events WHERE untold IS NOT NULL");
  await expect.poll(owed).toEqual([{ untold: '["chat"]' }]);
  status = 200;
  await dev.account.sql("dev", "UPDATE events SET due_at = 0 WHERE due_at");
  await dev.account.call("POST", "/local/crons/mnemose-agent-dev");
  await expect.poll(owed).toEqual([]);

  const [first, last] = [0, -1].map((index) => postsOf("approval.needed").at(index));
  expect([first.status, last.status, last.path]).toEqual([503, 200, SECRET_PATH]);
  expect(last.headers["webhook-id"]).toBe(first.headers["webhook-id"]);
  await expectSigned(last);
  const link = `${new URL(dev.apiUrl).origin}/commands/${waiting[0].id}`;
  expect(JSON.parse(last.body)).toMatchObject({
    text: `flag.set is waiting for approval: ${link}`,
    data: { link, command: { requestedBy: "producer" } },
  });
});

test("a request sent by the HTTP publish API runs, whatever else is in its batch", async () => {
  const request = {
    format: 1,
    kind: "request",
    token: agentToken,
    idempotencyKey: "1",
    operation: "system.ping",
  };
  const isValid = new Ajv2020({ allowUnionTypes: true }).compile(
    readJson(CHECKOUT, "schemas/v1/request-message.json"),
  );
  const malformed = { ...request, approved: true };
  expect([isValid(request), isValid(malformed)]).toEqual([true, false]);

  await publish("commands", ["not JSON", malformed, request, JSON.stringify(request)]);
  const produced = () => dev.account.sql("dev", "SELECT state FROM commands WHERE idempotency_key = '1'");
  await expect.poll(produced).toEqual([{ state: "VERIFIED" }]);
  await expect.poll(() => root.json("dead-letter", "list")).toHaveLength(2);
  await expect.poll(() => postsOf("message.dead")).not.toHaveLength(0);
});

test("a dead letter that names a waiting command can be replayed, and one that names nothing cannot", async () => {
  const [{ id }] = await commands("flag.set");
  const tenantId = (await root.api.ask("{ systemTenant { id } }")).systemTenant.id;
  await publish("commands-dlq", [{ format: 1, kind: "command", tenantId, id }]);
  await expect.poll(() => root.json("dead-letter", "list")).toHaveLength(3);

  const [letter, junk] = await root.json("dead-letter", "list");
  expect(letter).toMatchObject({ subjectId: id, replayable: true });
  expect(await root.json("dead-letter", "replay", letter.queue, letter.messageId)).toEqual(letter);
  expect(await root.refusal("dead-letter", "replay", junk.queue, junk.messageId)).toContain(
    "its producer must",
  );
});
