// What the runner really sends, as the servers see it.

import { randomBytes } from "node:crypto";
import { beforeAll, expect, test } from "vitest";
import { type Client, clientAt } from "../support/client.ts";
import { type Dev, startInstalledDev } from "../support/dev.ts";
import { freePort } from "../support/program.ts";
import { type Service, startService } from "../support/service.ts";

const SECRET = `${randomBytes(12).toString("hex")}/+"=`;
const AUTHORIZED = { authorization: { secret: "home-key", prefix: "Bearer " } };
const TEXT = { type: "string" };

let dev: Dev;
let root: Client;
let home: Service;
let elsewhere: Service;

async function run(operation: string, input = {}) {
  const args = ["run", operation, "--input", JSON.stringify(input), "--wait", "--json"];
  const { code, stdout, stderr } = await root.attempt(...args);
  expect(stdout, stderr).not.toBe("");
  return { code, ...JSON.parse(stdout) };
}

const read = (name: string, origin: string, run: object, properties = {}) => ({
  name,
  risk: "read",
  input: { properties },
  http: { origin, run },
});

beforeAll(async () => {
  dev = await startInstalledDev();
  root = clientAt(dev.apiUrl, dev.token);
  elsewhere = await startService(() => ({}));
  home = await startService(({ url, headers }, response) => {
    if (url === "/moved") response.writeHead(307, { location: `${elsewhere.url}/` }).end();
    else if (url === "/empty") response.writeHead(204).end();
    else if (url === "/huge") response.end("x".repeat(3 * 1024 * 1024));
    else return { heard: headers.authorization };
  });
  const echo = {
    method: "POST",
    safe: true,
    path: "/echo/{{ input.text }}",
    query: { q: "{{ input.text }}" },
    headers: { "x-note": "{{ input.header }}" },
    json: { text: "{{ input.text }}", within: "<{{ input.text }}>" },
  };
  await root.api.apply({
    origins: [
      { name: "home", url: home.url, headers: AUTHORIZED },
      { name: "elsewhere", url: elsewhere.url },
      { name: "closed", url: `http://127.0.0.1:${await freePort()}` },
    ],
    operations: [
      read("get", "home", { path: "/{{ input.page }}" }, { page: TEXT }),
      read("head", "home", { method: "HEAD", path: "/" }),
      read("echo", "home", echo, { text: TEXT, header: TEXT }),
      read("stray", "elsewhere", { path: "/", headers: AUTHORIZED }),
      read("knock", "closed", { path: "/" }),
    ],
  });
  await root.api.ask(
    'mutation ($value: String!) { setSecret(name: "home-key", origin: "home", value: $value) { name } }',
    { value: SECRET },
  );
});

test("a secret reaches its origin, and is masked where that echoes it", async () => {
  const { id, evidence } = await run("get", { page: "me" });
  expect(home.received.at(-1).headers.authorization).toBe(`Bearer ${SECRET}`);
  expect(evidence.document.exchanges[0].reply.json).toEqual({ heard: "Bearer [secret home-key]" });

  const rows = ["commands", "receipts", "secrets"].map((table) =>
    dev.account.sql("dev", `SELECT * FROM ${table}`),
  );
  const everywhere = JSON.stringify([await Promise.all(rows), await root.json("show", id), dev.output]);
  expect(everywhere).not.toContain(SECRET.slice(0, 24));
});

test("a secret goes to no other origin, even if the catalog says so", async () => {
  const failure = expect.stringContaining(`is not set for ${elsewhere.url}`);
  expect(await run("stray")).toMatchObject({ code: 1, state: "REFUSED", failure });
  expect(elsewhere.received).toEqual([]);
});

test("a redirect is not followed", async () => {
  const failure = expect.stringContaining("redirects are not followed");
  expect(await run("get", { page: "moved" })).toMatchObject({ code: 1, state: "FAILED", failure });
  expect(elsewhere.received).toEqual([]);
});

test("an input stays data in the path, the query, a header and the body", async () => {
  const text = `@${elsewhere.url}/a?b=c&d#e %2F\\"}\r\n{{ command.id }}é🙂`;
  const header = 'a, "b"; {{ command.id }}';
  expect(await run("echo", { text, header })).toMatchObject({ state: "VERIFIED" });

  const { url, headers, json } = home.received.at(-1);
  const { pathname, searchParams } = new URL(url, home.url);
  expect(pathname.split("/").map(decodeURIComponent)).toEqual(["", "echo", text]);
  expect([[...searchParams], headers["x-note"], json]).toEqual([
    [["q", text]],
    header,
    { text, within: `<${text}>` },
  ]);
  expect(elsewhere.received).toEqual([]);
});

test.each([
  [{ text: ".." }, "`..`"],
  [{ text: "a", header: "a\r\nx-admin: yes" }, "only visible ASCII"],
])("the input %j, which cannot stay data, is refused", async (input, cause) => {
  const before = home.received.length;
  expect(await root.refusal("run", "echo", "--input", JSON.stringify(input))).toContain(cause);
  expect(home.received).toHaveLength(before);
});

test("a reply with no body is read, and a huge one is cut", async () => {
  const reply = async (operation, input?) =>
    (await run(operation, input)).evidence.document.exchanges[0].reply;
  expect(await reply("get", { page: "empty" })).toEqual({ status: 204, text: "", cut: false });
  expect(await reply("head")).toEqual({ status: 200, text: "", cut: false });
  expect(await reply("get", { page: "huge" })).toEqual({ status: 200, text: "x".repeat(65_536), cut: true });
});

test("a server that is down is reported as giving no reply", async () => {
  const failure = "the run got no reply (the connection failed)";
  expect(await run("knock")).toMatchObject({ code: 1, state: "FAILED", failure });
});
