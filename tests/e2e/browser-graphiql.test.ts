import { type Browser, chromium } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type Dev, startDev } from "../support/dev.ts";

let dev: Dev;
let browser: Browser;

beforeAll(async () => {
  dev = await startDev();
  browser = await chromium.launch({ executablePath: process.env.MNEMOSE_CHROMIUM });
});

afterAll(() => browser?.close());

async function open(path: string) {
  const page = await browser.newPage();
  const [requested, errors] = [[], []];
  page.on("request", (request) => requested.push(new URL(request.url())));
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  page.on("pageerror", (error) => errors.push(error.message));
  const response = await page.goto(dev.apiUrl + path);
  return { page, requested, errors, policy: response.headers()["content-security-policy"] };
}

test("GraphiQL runs a query with a token, from our own assets, and stores nothing", async () => {
  const { page, requested, errors, policy } = await open("/graphiql");
  async function enter(region: string, text: string) {
    await page.getByRole("region", { name: region }).locator(".CodeMirror:visible").click();
    await page.keyboard.press("ControlOrMeta+A");
    await page.keyboard.insertText(text);
  }

  await enter("Query Editor", "{ platform { version } }");
  await enter("Headers", JSON.stringify({ Authorization: `Bearer ${dev.token}` }));
  await page.getByRole("button", { name: "Execute query" }).click();
  const version = await dev.account.setting("dev", "system:version");
  await page.getByRole("region", { name: "Result Window" }).getByText(version).waitFor();

  await page.getByRole("button", { name: "Show Documentation Explorer" }).click();
  await page.getByRole("link", { name: "Query", exact: true }).click();
  await page.getByRole("link", { name: "systemTenant", exact: true }).waitFor();
  await page.getByRole("button", { name: "Open settings dialog" }).click();
  await page.getByRole("dialog").waitFor();

  expect(errors).toEqual([]);
  expect(new Set(requested.map((url) => url.origin))).toEqual(new Set([dev.apiUrl]));
  expect(await page.context().storageState({ indexedDB: true })).toEqual({ cookies: [], origins: [] });
  expect(policy).toContain("script-src 'self';");
});

test("the console loads nothing of GraphiQL and keeps its stricter policy", async () => {
  const { page, requested, policy } = await open("/");
  await page.getByRole("heading", { name: "Healthy", exact: true }).waitFor();
  expect(requested.filter((url) => /graphiql|codemirror/.test(url.pathname))).toEqual([]);
  expect(policy).not.toMatch(/data:|unsafe/);
});
