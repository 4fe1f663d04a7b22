import axe from "axe-core";
import { type Browser, type BrowserContextOptions, chromium, type Locator, type Page } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";

let browser: Promise<Browser>;

afterAll(async () => (await browser)?.close());

/** Opens a page in a new browser profile, and holds it to its policy, its own origin and the CSRF header. */
export async function open(url: string, options: BrowserContextOptions = {}) {
  browser ??= chromium.launch({ executablePath: process.env.MNEMOSE_CHROMIUM });
  const page = await (await browser).newPage(options);
  page.setDefaultTimeout(20_000);
  const faults = [];
  page.on("request", (request) => {
    const { origin, pathname } = new URL(request.url());
    if (origin !== new URL(url).origin) faults.push(`a request to ${origin}`);
    if (pathname === "/graphql" && !request.headers()["mnemose-csrf"]) faults.push("no CSRF header");
  });
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(`a script said ${dialog.message()}`));
  // Chromium logs a breach of the policy as an error, but also each refusal and each lost connection.
  page.on("console", (message) => {
    const isExpected = /status of (401|403|503)|ERR_INTERNET_DISCONNECTED/.test(message.text());
    if (message.type() === "error" && !isExpected) faults.push(message.text());
  });
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  const response = await page.goto(url);
  expect(response.headers()["content-security-policy"]).toContain("default-src 'none'");
  return page;
}

export const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });

export const button = (within: Page | Locator, name: string) =>
  within.getByRole("button", { name, exact: true });

export const press = (within: Page | Locator, name: string) => button(within, name).click();

export const follow = (within: Page | Locator, name: string | RegExp) =>
  within.getByRole("link", { name, exact: true }).click();

export const alerted = (page: Page, hasText: string) =>
  page.getByRole("alert").filter({ hasText }).first().waitFor();

export const account = (page: Page) => page.getByRole("button", { name: /^Account/ });

export async function signIn(page: Page, token: string) {
  await page.getByLabel("Token", { exact: true }).fill(token);
  await press(page, "Sign in");
}

/** Opens an address, and signs in there. */
export async function openWith(token: string, url: string, options?: BrowserContextOptions) {
  const page = await open(url, options);
  await signIn(page, token);
  await account(page).waitFor();
  return page;
}

/** Presses a button that opens a dialog, fills that in by label, and sends it. */
export async function confirm(page: Page, opener: Locator, entries: Record<string, string> = {}) {
  await opener.click();
  const dialog = page.getByRole("dialog");
  for (const [label, text] of Object.entries(entries))
    await dialog.getByLabel(label, { exact: true }).fill(text);
  await dialog.locator("[type=submit]").click();
  await dialog.waitFor({ state: "detached" });
}

export async function loaded(page: Page) {
  await page.getByRole("heading", { level: 1 }).waitFor();
  await page.waitForFunction(
    () => !document.querySelector("[aria-label=Loading]") && !document.body.textContent.includes("Loading…"),
  );
}

/** What axe finds serious in the page as it is now, in both colour schemes. */
export async function violationsOn(page: Page): Promise<string[]> {
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  const found = [];
  for (const colorScheme of ["light", "dark"] as const) {
    await page.emulateMedia({ colorScheme });
    // Only the colours differ in the dark.
    const runOnly = colorScheme === "dark" ? ["color-contrast", "link-in-text-block"] : undefined;
    const options = JSON.stringify({ preload: false, resultTypes: ["violations"], runOnly });
    const { violations }: axe.AxeResults = await page.evaluate(`axe.run(${options})`);
    for (const { id, nodes } of violations.filter(
      ({ impact }) => impact === "serious" || impact === "critical",
    )) {
      found.push(...nodes.map(({ html }) => `${colorScheme}: ${id} at ${html}`));
    }
  }
  return found;
}
