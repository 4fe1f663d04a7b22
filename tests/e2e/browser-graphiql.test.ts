import type { Page } from "playwright-core";
import { beforeAll, expect, test } from "vitest";
import { open, openWith, region } from "../support/browser.ts";
import { type Dev, startDev } from "../support/dev.ts";

let dev: Dev;

beforeAll(async () => {
  dev = await startDev();
});

async function enter(page: Page, editor: string, text: string) {
  await page.getByRole("region", { name: editor }).locator(".CodeMirror:visible").click();
  await page.keyboard.press("ControlOrMeta+A");
  await page.keyboard.insertText(text);
}

async function expectToReadTheVersion(page: Page) {
  await enter(page, "Query Editor", "{ platform { version } }");
  await page.getByRole("button", { name: "Execute query" }).click();
  const version = await dev.account.setting("dev", "system:version");
  await page.getByRole("region", { name: "Result Window" }).getByText(version).waitFor();
}

const policyOf = async (path: string) =>
  (await fetch(dev.apiUrl + path)).headers.get("content-security-policy");

test("GraphiQL runs a query with a token, from our own assets, and stores nothing", async () => {
  const page = await open(`${dev.apiUrl}/graphiql`);
  await enter(page, "Headers", JSON.stringify({ Authorization: `Bearer ${dev.token}` }));
  await expectToReadTheVersion(page);

  await page.getByRole("button", { name: "Show Documentation Explorer" }).click();
  await page.getByRole("link", { name: "Query", exact: true }).click();
  await page.getByRole("link", { name: "systemTenant", exact: true }).waitFor();
  await page.getByRole("button", { name: "Open settings dialog" }).click();
  await page.getByRole("dialog").waitFor();

  expect(await page.context().storageState({ indexedDB: true })).toEqual({ cookies: [], origins: [] });
  expect(await policyOf("/graphiql")).toContain("script-src 'self';");
});

test("GraphiQL acts as whoever is signed in to the console", async () => {
  const page = await openWith(dev.token, dev.apiUrl);
  await page.goto(`${dev.apiUrl}/graphiql`);
  await expectToReadTheVersion(page);
});

test("the console loads nothing of GraphiQL and keeps its stricter policy at every address", async () => {
  const page = await open(dev.apiUrl);
  await region(page, "This install").getByText("Healthy", { exact: true }).waitFor();
  const loaded = await page.evaluate(() => performance.getEntriesByType("resource").map(({ name }) => name));
  expect(loaded.filter((url) => /graphiql|codemirror/.test(url))).toEqual([]);
  expect(await policyOf("/")).not.toMatch(/data:|unsafe/);
  expect(await policyOf("/commands/any")).toBe(await policyOf("/"));
});
