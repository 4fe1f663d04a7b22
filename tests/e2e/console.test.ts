import { type Browser, chromium, type Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { type Client, clientAt } from "../support/client.ts";
import { TOKEN } from "../support/cloud.ts";
import { type Dev, startDev } from "../support/dev.ts";
import { gatewayAt } from "../support/gateway.ts";
import { type Issuer, startIssuer, throughAccess } from "../support/issuer.ts";
import { mnemose, scratch } from "../support/program.ts";

const MARKUP = "<img src=x onerror=alert(1)>";

let dev: Dev;
let root: Client;
let issuer: Issuer;
let browser: Browser;

beforeAll(async () => {
  dev = await startDev();
  root = clientAt(dev.apiUrl, dev.token);
  issuer = await startIssuer();
  await issuer.beTrustedBy(dev);
  browser = await chromium.launch({ executablePath: process.env.MNEMOSE_CHROMIUM });
});

afterAll(() => browser?.close());

/** Opens the console in a new browser profile, and holds it to its policy, its own origin and the CSRF header. */
async function open(extraHTTPHeaders = {}) {
  const page = await browser.newPage({ extraHTTPHeaders });
  const faults = [];
  page.on("request", (request) => {
    const { origin, pathname } = new URL(request.url());
    if (origin !== dev.apiUrl) faults.push(`a request to ${origin}`);
    if (pathname === "/graphql" && !request.headers()["mnemose-csrf"]) faults.push("no CSRF header");
  });
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => {
    // Chromium logs each of the gateway's refusals as an error.
    const isRefusal = /status of (401|403|503)/.test(message.text());
    if (message.type() === "error" && !isRefusal) faults.push(message.text());
  });
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  const response = await page.goto(dev.apiUrl);
  expect(response.headers()["content-security-policy"]).toContain("default-src");
  return page;
}

const openAs = async (email: string) => open(throughAccess(await issuer.sign({ email })));
const card = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();
const signedIn = (page: Page, hasText: string | RegExp) =>
  card(page, "Signed in").filter({ hasText }).waitFor();
const signedOut = (page: Page) => card(page, "Sign in with a token").waitFor();
const alerted = (page: Page, hasText: string) => page.getByRole("alert").filter({ hasText }).waitFor();

async function signIn(page: Page, token: string) {
  await page.getByLabel("Token", { exact: true }).fill(token);
  await press(page, "Sign in");
}

test("anyone sees the health and the system tenant, whose name stays text", async () => {
  await root.json("tenant", "update", "system", "--name", MARKUP);
  const page = await open();
  await page.getByRole("heading", { name: "Healthy", exact: true }).waitFor();
  await card(page, "System tenant").getByText(MARKUP).waitFor();
  await signedOut(page);
  expect(await card(page, "Platform").count()).toBe(0);
});

describe("a token", () => {
  test("opens a session that survives a reload, in a cookie that no script can read", async () => {
    const page = await open();
    await signIn(page, ` ${dev.token} `);
    await signedIn(page, /root.*admin.*\(system\)/);
    await page.reload();
    await card(page, "Platform")
      .getByText(await dev.account.setting("dev", "system:version"))
      .waitFor();

    const stored = await page.context().storageState({ indexedDB: true });
    expect(stored).toMatchObject({ cookies: [{ httpOnly: true, sameSite: "Strict" }], origins: [] });
    expect(JSON.stringify(stored) + (await page.content())).not.toContain(dev.token.slice(4));
    expect(await page.evaluate("document.cookie + sessionStorage.length")).toBe("0");
  });

  test("is signed out for good, even for a copy of the cookie", async () => {
    const page = await open();
    await signIn(page, dev.token);
    await signedIn(page, "root");
    const [{ name, value }] = await page.context().cookies();
    const copy = gatewayAt(dev.apiUrl, { cookie: `${name}=${value}`, "mnemose-csrf": "1" });
    expect(await copy.admits()).toBe(true);

    await press(page, "Sign out");
    await signedOut(page);
    expect([await page.context().cookies(), await copy.admits()]).toEqual([[], false]);
  });

  test.each(["Refresh", "Sign out"])("that is revoked ends its session, as %s then shows", async (button) => {
    const { issued } = await root.newMember("leaver", "viewer");
    const page = await open();
    await signIn(page, issued.token);
    await signedIn(page, /leaver.*viewer/);
    await root.json("token", "revoke", issued.id);
    await press(page, button);
    await signIn(page, issued.token);
    await alerted(page, "This token was not accepted");
    await signIn(page, dev.token);
    await signedIn(page, "root");
  });

  test("opens no session if it is a machine's", async () => {
    const page = await open();
    await signIn(page, (await root.newMember("bot", "agent")).issued.token);
    await alerted(page, "your role may not");
    expect(await page.context().cookies()).toEqual([]);
  });
});

describe("through Access,", () => {
  test("a member is signed in already, picks a tenant, and makes a token there for `mnemose login`", async () => {
    await root.json("member", "add", "ana@example.com", "--role", "viewer", "--name", MARKUP);
    await root.json("tenant", "create", "acme", "--name", "Acme Ltd");
    await root.json("tenant", "appoint", "acme", "--email", "ana@example.com");
    const page = await openAs("ana@example.com");
    await signedIn(page, `${MARKUP}Roleviewer`);
    expect(await page.getByRole("link", { name: "Sign out" }).getAttribute("href")).toBe(
      "/cdn-cgi/access/logout",
    );

    await page.getByRole("combobox", { name: "Tenant" }).selectOption("Acme Ltd (acme)");
    await signedIn(page, "Roleadmin");
    await page.reload();
    await signedIn(page, "Roleadmin");

    await page.getByLabel("Token name").fill("laptop");
    await press(page, "Make a token");
    const [input, cwd] = [await page.getByText(TOKEN).innerText(), scratch()];
    await mnemose(["login", dev.apiUrl], { cwd, input });
    expect((await mnemose(["whoami"], { cwd })).stdout).toContain("ana@example.com (admin) in Acme Ltd");
    await press(page, "Done");
    await page.getByLabel("Token name").waitFor();
    expect(await page.content()).not.toMatch(TOKEN);
  });

  test("a link to another's tenant is refused, with a way back", async () => {
    await root.json("member", "add", "bo@example.com", "--role", "operator");
    const page = await openAs("bo@example.com");
    await page.goto(`${dev.apiUrl}/?tenant=theirs`);
    await alerted(page, "not a member of the tenant theirs");
    await page.getByRole("link", { name: "Go to your usual tenant" }).click();
    await signedIn(page, "operator");
  });

  test("a stranger is told so, and can make a tenant once that is allowed", async () => {
    const page = await openAs("cy@example.com");
    await card(page, "You belong to no tenant").getByText("cy@example.com").waitFor();
    await page.getByLabel("Tenant name").fill("Cy's 🙂");
    await press(page, "Make a tenant");
    await alerted(page, "self-registration is off");

    await root.json("flag", "on", "self-registration");
    await press(page, "Make a tenant");
    await signedIn(page, /cy@example.com.*admin.*Cy's 🙂/);
  });

  test("a stranger can still sign in with a token", async () => {
    const page = await openAs("di@example.com");
    await signIn(page, dev.token);
    await signedIn(page, "root");
    await press(page, "Sign out");
    await card(page, "You belong to no tenant").waitFor();
  });

  test("a frozen tenant says so, and a suspended one offers nothing more", async () => {
    const admin = await root.newTenant("halted");
    await admin.json("member", "add", "eli@example.com", "--role", "viewer");
    await admin.text("freeze");
    const page = await openAs("eli@example.com");
    await signedIn(page, "This tenant is frozen");
    await page.getByLabel("Token name").waitFor();

    await root.json("tenant", "suspend", "halted");
    await press(page, "Refresh");
    await signedIn(page, "This tenant is suspended");
    expect([await card(page, "Platform").count(), await page.getByLabel("Token name").count()]).toEqual([
      0, 0,
    ]);
  });
});

test("the console says so when the install is unhealthy", async () => {
  await dev.account.sql("dev", "DELETE FROM installation");
  const page = await open();
  await expect.poll(() => card(page, "Health").innerText(), { timeout: 30_000 }).toContain("Unhealthy");
});
