// The official MCP client and the conformance suite, against one install.

import { once } from "node:events";
import { readdirSync } from "node:fs";
import { request } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { Client as McpClient, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { type Client, clientAt } from "../support/client.ts";
import { type Dev, startInstalledDev } from "../support/dev.ts";
import { httpServer } from "../support/http.ts";
import { CHECKOUT, MNEMOSE, mnemose, readJson, scratch, start } from "../support/program.ts";
import { startService } from "../support/service.ts";

const STATELESS = "2026-07-28";
const HANDSHAKE = "2025-11-25";
const CONFORMANCE = join(CHECKOUT, "node_modules/@modelcontextprotocol/conformance/dist/index.js");

let dev: Dev;
let root: Client;
let token: string;
let replicas = 1;

beforeAll(async () => {
  dev = await startInstalledDev();
  root = clientAt(dev.apiUrl, dev.token);
  token = (await root.newMember("assistant", "agent")).issued.token;
  const shop = await startService(({ json }) => {
    replicas = json?.replicas ?? replicas;
    return { replicas };
  });
  const look = { path: "/", show: { replicas: "/replicas" } };
  await root.api.apply({
    origins: [{ name: "shop", url: shop.url }],
    targets: [{ name: "checkout", environment: "staging", origin: "shop" }],
    operations: [
      { name: "shop.status", risk: "read", http: { origin: "shop", run: look } },
      {
        name: "shop.scale",
        risk: "mutating",
        targets: ["checkout"],
        input: { required: ["replicas"], properties: { replicas: { type: "integer" } } },
        http: {
          preview: look,
          run: { method: "PUT", path: "/", json: { replicas: "{{ input.replicas }}" } },
          verify: { path: "/", expect: { json: { "/replicas": "{{ input.replicas }}" } } },
        },
      },
    ],
  });
});

const transports = {
  HTTP: () =>
    new StreamableHTTPClientTransport(new URL("/mcp", dev.apiUrl), {
      requestInit: { headers: { authorization: `Bearer ${token}` } },
    }),
  // With no MNEMOSE_URL, it finds the `mnemose dev` of its folder.
  stdio: () =>
    new StdioClientTransport({
      command: MNEMOSE,
      args: ["mcp"],
      cwd: dev.cwd,
      env: { HOME: dev.cwd, MNEMOSE_TOKEN: token },
    }),
};

async function connect(transport: keyof typeof transports, version: string) {
  const options = version === STATELESS ? { versionNegotiation: { mode: "auto" as const } } : {};
  const client = new McpClient({ name: "test", version: "1.0.0" }, options);
  onTestFinished(() => client.close());
  await client.connect(transports[transport]());
  expect(client.getNegotiatedProtocolVersion()).toBe(version);

  async function call(name: string, given: Record<string, unknown>) {
    const { content, isError, structuredContent } = await client.callTool({ name, arguments: given });
    const answer = JSON.parse((content[0] as { text: string }).text);
    expect({ isError, structuredContent }).toEqual({ isError: false, structuredContent: answer });
    return answer;
  }
  return { client, call };
}

test.each([
  ["HTTP", STATELESS],
  ["HTTP", HANDSHAKE],
  ["stdio", STATELESS],
  ["stdio", HANDSHAKE],
] as const)(
  "over %s in %s, a client requests a change, sees a person approve it and reads the receipt",
  async (transport, version) => {
    const { client, call } = await connect(transport, version);
    expect(client.getInstructions()).toContain("Only a person can approve");
    expect((await client.listTools()).tools.map(({ name }) => name)).toContain("run_shop_scale");

    const [before, after] = [replicas, replicas + 1];
    const status = await call("run_shop_status", { reason: "to see how it stands" });
    expect(status.evidence.run.exchanges[0].reply.json).toEqual({ replicas: before });

    const change = { target: "checkout", input: { replicas: after }, reason: "the sale begins" };
    const { id, ...held } = await call("run_shop_scale", change);
    expect(held).toMatchObject({
      state: "AWAITING_APPROVAL",
      preview: { before: { replicas: before }, after: { replicas: after } },
      approval: { link: `${dev.apiUrl}/commands/${id}` },
    });

    const waiting = call("wait_for_command", { id });
    // Answered while the wait is still open.
    expect((await call("get_command", { id })).state).toBe("AWAITING_APPROVAL");
    expect(replicas).toBe(before);
    await root.text("approve", id, "--yes");
    expect(await waiting).toMatchObject({ state: "VERIFIED", approvedBy: ["root"] });
    expect(replicas).toBe(after);

    const { receipts, story } = await call("get_record", { id });
    expect(receipts[0]).toMatchObject({ kind: "request", actor: "assistant" });
    expect(receipts).toContainEqual(expect.objectContaining({ kind: "approve", actor: "root" }));
    expect(story.join(" ")).toContain("the sale begins");
  },
);

test("the bridge takes an agent's token, and never a person's or the one in dev.json", async () => {
  for (const env of [{}, { MNEMOSE_TOKEN: dev.token }]) {
    const { code, stdout, stderr } = await mnemose(["mcp"], { cwd: dev.cwd, env });
    expect({ code, stdout }).toEqual({ code: 1, stdout: "" });
    expect(stderr.replace(/\s+/g, " ")).toContain("mnemose token create --name NAME --role agent");
  }
});

test("the bridge drops a cancelled wait, and answers the rest before it ends", async () => {
  const { id } = await root.json("run", "shop.scale", "--input", '{"replicas":9}');
  await expect.poll(async () => (await root.api.command(id)).state).toBe("AWAITING_APPROVAL");
  const messages = [
    { id: 1, method: "tools/call", params: { name: "wait_for_command", arguments: { id } } },
    { method: "notifications/cancelled", params: { requestId: 1 } },
    { id: 2, method: "ping" },
  ];
  const input = messages.map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\r\n`).join("");
  const { code, stdout } = await mnemose(["mcp"], { cwd: dev.cwd, env: { MNEMOSE_TOKEN: token }, input });
  expect([code, JSON.parse(stdout)]).toEqual([0, { jsonrpc: "2.0", id: 2, result: {} }]);
});

test("an alert that a webhook takes in is there for a client to read", async () => {
  const posted = await fetch(`${dev.apiUrl}/webhooks/grafana`, {
    method: "POST",
    headers: { authorization: `Bearer ${token}` },
    body: JSON.stringify({ alerts: [{ status: "firing", labels: { alertname: "ShopDown" } }] }),
  });
  expect(await posted.json()).toEqual({ firing: 1, resolved: 0 });
  const { call } = await connect("HTTP", STATELESS);
  expect((await call("list_incidents", { open: true })).incidents).toMatchObject([
    { alert: { labels: { alertname: "ShopDown" } } },
  ]);
});

test("the agent's refusals come through the gateway", async () => {
  const post = (headers: object, body: string) =>
    fetch(`${dev.apiUrl}/mcp`, { method: "POST", headers: { ...headers }, body });
  const anonymous = await post({}, "{}");
  expect([anonymous.status, anonymous.headers.get("www-authenticate")]).toEqual([
    401,
    'Bearer realm="mnemose"',
  ]);
  expect((await post({ authorization: `Bearer ${token}` }, " ".repeat(4 * 1024 * 1024))).status).toBe(413);
  expect((await fetch(`${dev.apiUrl}/.well-known/oauth-protected-resource`)).status).toBe(404);
});

describe("the conformance suite", () => {
  /** The suite cannot send a token. */
  const proxy = httpServer((incoming, outgoing) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${token}` };
    const onward = request(`${dev.apiUrl}/mcp`, { method: incoming.method, headers }, (reply) =>
      reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers)),
    );
    incoming.pipe(onward.on("error", () => outgoing.destroy()));
  });
  beforeAll(() => once(proxy.listen(0, "127.0.0.1"), "listening").then(() => {}));
  afterAll(() => proxy.close().closeAllConnections());

  // Beside a scenario are those of its checks that need the suite's own tools, or prompts or resources.
  test.concurrent.for<[string, string, string[]]>([
    [HANDSHAKE, "server-initialize", []],
    [HANDSHAKE, "ping", []],
    [HANDSHAKE, "tools-list", []],
    [HANDSHAKE, "dns-rebinding-protection", []],
    [STATELESS, "tools-list", []],
    [STATELESS, "dns-rebinding-protection", []],
    [STATELESS, "http-header-validation", []],
    [STATELESS, "server-sse-multiple-streams", []],
    [
      STATELESS,
      "server-stateless",
      [
        "sep-2575-server-rejects-undeclared-capability",
        "sep-2575-missing-capability-http-400",
        "sep-2575-http-server-no-independent-requests-on-stream",
        "sep-2575-server-no-log-without-loglevel",
      ],
    ],
    [
      STATELESS,
      "caching",
      [
        "sep-2549-prompts-list-caching-hints",
        "sep-2549-resources-list-caching-hints",
        "sep-2549-resources-templates-list-caching-hints",
      ],
    ],
  ])("%s %s", async ([version, scenario, inapplicable], { expect }) => {
    const cwd = scratch();
    const url = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}/mcp`;
    const flags = ["--url", url, "--scenario", scenario, "--spec-version", version, "--output-dir", cwd];
    const { stdout, stderr } = await start(process.execPath, [CONFORMANCE, "server", ...flags], { cwd })
      .ended;

    const checks = readJson(cwd, readdirSync(cwd)[0], "checks.json");
    const idsOf = (...statuses: string[]) =>
      checks.filter(({ status }) => statuses.includes(status)).map(({ id }) => id);
    expect(idsOf("FAILURE", "WARNING"), stdout + stderr).toEqual(inapplicable);
    expect(idsOf("SUCCESS")).not.toEqual([]);
  });
});
