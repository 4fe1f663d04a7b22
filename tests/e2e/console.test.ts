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

test("the console shows health, the system tenant and, with a token, the version", async () => {
  const name = "<img src=x onerror=alert(1)>";
  await dev.account.sql("dev", "UPDATE tenants SET name = ?", [name]);
  const page = await browser.newPage();
  const [origins, errors] = [new Set(), []];
  page.on("request", (request) => origins.add(new URL(request.url()).origin));
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));

  const response = await page.goto(dev.apiUrl);
  await page.getByRole("heading", { name: "Healthy", exact: true }).waitFor();
  await page.getByText(name).waitFor();
  await page.getByLabel("Token").fill(dev.token);
  await page.getByRole("button", { name: "Show platform" }).click();
  await page.getByText(await dev.account.setting("dev", "system:version")).waitFor();

  expect(response.headers()["content-security-policy"]).toContain("default-src");
  expect([[...origins], errors]).toEqual([[dev.apiUrl], []]);
});

test("the console says so when the install is unhealthy", async () => {
  await dev.account.sql("dev", "DELETE FROM installation");
  const page = await browser.newPage();
  await page.goto(dev.apiUrl);
  await expect
    .poll(() => page.getByRole("region", { name: "Health" }).innerText(), { timeout: 30_000 })
    .toContain("Unhealthy");
});
