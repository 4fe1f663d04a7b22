import type { Page } from "playwright-core";
import { beforeAll, describe, expect, test } from "vitest";
import {
  account,
  alerted,
  button,
  confirm,
  follow,
  open,
  openWith,
  press,
  region,
  signIn,
  violationsOn,
} from "../support/browser.ts";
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

beforeAll(async () => {
  dev = await startDev();
  root = clientAt(dev.apiUrl, dev.token);
  issuer = await startIssuer();
  await issuer.beTrustedBy(dev);
});

const openAs = async (email: string, path = "") =>
  open(dev.apiUrl + path, { extraHTTPHeaders: throughAccess(await issuer.sign({ email })) });
const signedIn = (page: Page, hasText: string | RegExp) => account(page).filter({ hasText }).waitFor();
const signedOut = (page: Page) => region(page, "Sign in with a token").waitFor();

async function signOut(page: Page) {
  await account(page).click();
  await press(page, "Sign out");
}

test("anyone sees the health and the system tenant, whose name stays text", async () => {
  await root.json("tenant", "update", "system", "--name", MARKUP);
  const page = await open(dev.apiUrl);
  await region(page, "This install").getByText("Healthy", { exact: true }).waitFor();
  await region(page, "This install").getByText(MARKUP).waitFor();
  await signedOut(page);
  expect(await page.getByRole("navigation").count()).toBe(0);
  expect(await violationsOn(page)).toEqual([]);
});

test("the link that `mnemose dev` prints signs in once, and leaves no code in the address", async () => {
  const printed = () => (dev.output.stdout + dev.output.stderr).match(/http:\S+\/sign-in#code=\S+/)?.[0];
  await expect.poll(printed).toBeDefined();
  const first = await open(printed());
  await signedIn(first, "root");
  expect(first.url()).toBe(`${dev.apiUrl}/`);

  const second = await open(printed());
  await second.getByRole("alert").waitFor();
  await follow(second, "Sign in with a token");
  await signedOut(second);
});

describe("a token", () => {
  test("opens a session that survives a reload, in a cookie that no script can read", async () => {
    const page = await openWith(` ${dev.token} `, dev.apiUrl);
    await signedIn(page, /root.*admin/);
    await page.reload();
    await region(page, "Platform")
      .getByText(await dev.account.setting("dev", "system:version"))
      .waitFor();

    const stored = await page.context().storageState({ indexedDB: true });
    expect(stored).toMatchObject({ cookies: [{ httpOnly: true, sameSite: "Strict" }], origins: [] });
    expect(JSON.stringify(stored) + (await page.content())).not.toContain(dev.token.slice(4));
    expect(await page.evaluate("document.cookie + sessionStorage.length")).toBe("0");
  });

  test("is signed out for good, even for a copy of the cookie", async () => {
    const page = await openWith(dev.token, dev.apiUrl);
    const [{ name, value }] = await page.context().cookies();
    const copy = gatewayAt(dev.apiUrl, { cookie: `${name}=${value}`, "mnemose-csrf": "1" });
    expect(await copy.admits()).toBe(true);

    await signOut(page);
    await signedOut(page);
    expect([await page.context().cookies(), await copy.admits()]).toEqual([[], false]);
  });

  test("that is revoked ends its session, and the next person sees nothing of the last", async () => {
    const leaver = (await root.newMember("leaver", "admin")).issued;
    const next = (await root.newMember("newcomer", "viewer")).issued;
    const page = await openWith(leaver.token, `${dev.apiUrl}/settings/tokens`);
    await page.getByRole("cell", { name: "leaver", exact: true }).waitFor();
    await follow(page, "Members");
    await root.json("token", "revoke", leaver.id);
    await signIn(page, leaver.token);
    await alerted(page, "This token was not accepted");

    await signIn(page, next.token);
    await page.getByRole("table").waitFor();
    await page.context().setOffline(true);
    await follow(page, "Tokens");
    await alerted(page, "The gateway did not answer");
    expect(await page.getByRole("table").count()).toBe(0);
  });

  test("opens no session if it is a machine's", async () => {
    const page = await open(dev.apiUrl);
    await signIn(page, (await root.newMember("bot", "agent")).issued.token);
    await alerted(page, "Your role may not");
    expect(await page.context().cookies()).toEqual([]);
  });
});

describe("through Access,", () => {
  test("a member is signed in already, picks a tenant, and makes a token there for `mnemose login`", async () => {
    await root.json("member", "add", "ana@example.com", "--role", "viewer", "--name", MARKUP);
    await root.json("tenant", "create", "acme", "--name", "Acme Ltd");
    await root.json("tenant", "appoint", "acme", "--email", "ana@example.com");
    const page = await openAs("ana@example.com");
    await signedIn(page, `${MARKUP} viewer`);
    await account(page).click();
    expect(await page.getByRole("link", { name: "Sign out" }).getAttribute("href")).toBe(
      "/cdn-cgi/access/logout",
    );

    await page.getByLabel("Switch tenant").selectOption("Acme Ltd (acme)");
    await signedIn(page, "admin in Acme Ltd");
    await follow(page, "Settings");
    await follow(page, "Tokens");
    await page.reload();
    await signedIn(page, "admin in Acme Ltd");

    await press(page, "Make a token");
    await page.getByLabel("Token name").fill("laptop");
    await page.keyboard.press("Enter");
    const [input, cwd] = [await page.getByText(TOKEN).innerText(), scratch()];
    await mnemose(["login", dev.apiUrl], { cwd, input });
    expect((await mnemose(["whoami"], { cwd })).stdout).toContain("ana@example.com (admin) in Acme Ltd");
    await press(page, "Close");
    await press(page, "Make a token");
    await page.getByLabel("Token name").waitFor();
    expect(await page.content()).not.toMatch(TOKEN);
  });

  test("a link to another's tenant is refused, with a way back", async () => {
    await root.json("member", "add", "bo@example.com", "--role", "operator");
    const page = await openAs("bo@example.com", "/?tenant=theirs");
    await alerted(page, "not a member of the tenant theirs");
    await page.waitForLoadState("networkidle");
    await follow(page, "Go to your usual tenant");
    await signedIn(page, "operator");
  });

  test("a stranger is told so, and can make a tenant once that is allowed", async () => {
    const page = await openAs("cy@example.com");
    await region(page, "You belong to no tenant").getByText("cy@example.com").waitFor();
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
    await signOut(page);
    await region(page, "You belong to no tenant").waitFor();
  });

  test("a frozen tenant says so, and a suspended one offers nothing more", async () => {
    const admin = await root.newTenant("halted");
    await admin.json("member", "add", "eli@example.com", "--role", "viewer");
    await admin.text("freeze");
    const page = await openAs("eli@example.com");
    await page.getByText("This tenant is frozen").waitFor();

    await root.json("tenant", "suspend", "halted");
    await page.getByRole("heading", { name: "This tenant is suspended" }).waitFor();
    expect(await page.getByRole("link").count()).toBe(0);
  });
});

test("an admin's changes in Settings take effect", async () => {
  const page = await openWith(dev.token, `${dev.apiUrl}/settings`);
  const row = (hasText: string) => page.getByRole("row").filter({ hasText });

  await confirm(page, button(page, "Add a person"), { Email: "fay@example.com" });
  await press(row("fay@example.com"), "Change role");
  await page.getByLabel("Role", { exact: true }).selectOption("OPERATOR");
  await press(page.getByRole("dialog"), "Change role");
  await row("fay@example.com").getByText("Operator").waitFor();

  await follow(page, "Feature flags");
  await confirm(page, button(page, "Add a flag"), { Key: "beta" });
  await confirm(page, button(row("beta"), "Turn off"));
  await follow(page, "Providers");
  await confirm(page, button(page, "Delegate a project"), { "Project or account id": "shop-1" });
  await follow(page, "Tenants");
  await confirm(page, button(page, "Make a tenant"), { Slug: "zeta" });
  await confirm(page, button(row("zeta"), "Appoint"), { Email: "gus@example.com" });
  await confirm(page, button(row("zeta"), "Suspend"));
  await follow(page, "Freeze");
  await confirm(page, button(page, "Freeze"), { Reason: "a drill" });
  await page.getByText("This tenant is frozen").waitFor();

  const { viewer, featureFlags, cloudProjects, tenants } = await root.api.ask(`{
    viewer { tenant { frozen } } featureFlags { nodes { key enabled } }
    cloudProjects { nodes { projectId } } tenants { nodes { slug status } }
  }`);
  expect(viewer.tenant.frozen).toBe(true);
  expect(featureFlags.nodes).toContainEqual({ key: "beta", enabled: false });
  expect(cloudProjects.nodes).toEqual([{ projectId: "shop-1" }]);
  expect(tenants.nodes).toContainEqual({ slug: "zeta", status: "SUSPENDED" });
});

test("the last install's report is shown", async () => {
  const page = await openWith(dev.token, `${dev.apiUrl}/settings/install`);
  await page.getByRole("row").filter({ hasText: "Check: health" }).getByText("Passed").waitFor();
});

test("the console says so when the install is unhealthy", async () => {
  await dev.account.sql("dev", "DELETE FROM installation");
  const page = await open(dev.apiUrl);
  await region(page, "This install").getByText("Unhealthy").waitFor();
});
