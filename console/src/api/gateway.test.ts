import { afterEach, expect, test, vi } from "vitest";
import { readHealth } from "./gateway.ts";
import { readOwnTenants, readViewer, signIn } from "./session.ts";

const TOKEN = `mnm_${"a".repeat(64)}`;

function answerWith(...responses) {
  const fetch = vi.fn(async (_path, _request) => responses.shift());
  vi.stubGlobal("fetch", fetch);
  return fetch;
}

afterEach(() => vi.unstubAllGlobals());

test.each([
  [200, "pass", "PASS"],
  [503, "fail", "FAIL"],
])("HTTP %i with status %s is the gateway's verdict", async (code, status, health) => {
  answerWith(Response.json({ status }, { status: code }));
  expect(await readHealth()).toBe(health);
});

test.each([
  ["a web page", new Response("<html>")],
  ["other JSON", Response.json({})],
  ["a pass with an error code", Response.json({ status: "pass" }, { status: 502 })],
])("%s is no verdict on health", async (_, response) => {
  answerWith(response);
  await expect(readHealth()).rejects.toThrow(`unexpected answer (HTTP ${response.status})`);
});

test("an unreachable gateway is said to be so", async () => {
  vi.stubGlobal("fetch", () => Promise.reject(new TypeError("Failed to fetch")));
  await expect(readViewer()).rejects.toThrow("The gateway did not answer.");
});

test("a redirect to Access's sign-in page is explained", async () => {
  answerWith({ type: "opaqueredirect" });
  await expect(readViewer()).rejects.toThrow("Access session has ended");
});

test("a GraphQL error is shown in the gateway's words", async () => {
  answerWith(Response.json({ data: null, errors: [{ message: "the database is away" }] }));
  await expect(readViewer()).rejects.toThrow("the database is away");
});

test("a refused token is explained", async () => {
  answerWith(Response.json({ errors: [{ message: "no", extensions: { code: "UNAUTHENTICATED" } }] }));
  await expect(signIn(TOKEN)).rejects.toThrow("This token was not accepted");
});

test("text that is not a token never leaves the page", async () => {
  const fetch = answerWith(Response.json({}));
  await expect(signIn("my other pässword")).rejects.toThrow("not a Mnemose token");
  expect(fetch).not.toHaveBeenCalled();
});

test("a failure to ask who you are is not taken for being signed out", async () => {
  answerWith(Response.json({ errors: [{ message: "it broke", extensions: { code: "INTERNAL" } }] }));
  await expect(readViewer()).rejects.toThrow("it broke");
});

test("a person's tenants are read to the last page", async () => {
  const page = (slug, hasNextPage) =>
    Response.json({ data: { myTenants: { nodes: [{ slug }], pageInfo: { hasNextPage, endCursor: slug } } } });
  const fetch = answerWith(page("a", true), page("b", false));
  expect(await readOwnTenants()).toEqual([{ slug: "a" }, { slug: "b" }]);
  expect(JSON.parse(fetch.mock.lastCall?.[1].body).variables).toEqual({ after: "a" });
});
