// The install and the shop that the stories share. Its variables have their values once `setStage` has run.

import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect, vi } from "vitest";
import { loaded, openWith, violationsOn } from "../../support/browser.ts";
import { type Client, clientAt } from "../../support/client.ts";
import { type Dev, startDev } from "../../support/dev.ts";
import type { Gateway } from "../../support/gateway.ts";
import { CHECKOUT, scratch, start } from "../../support/program.ts";

export const SECRET = "open-sesame";
export const HOSTILE = '<img src=x onerror=alert(1)><a href="https://example.com">here</a>';
export const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true };
export const ROOMY = { viewport: { width: 1280, height: 800 } };
const SETTINGS = [
  "members",
  "tokens",
  "secrets",
  "flags",
  "providers",
  "tenants",
  "freeze",
  "dead-letters",
  "install",
];

export const cwd = scratch();
export let dev: Dev;
export let root: Client;
export let agent: Gateway;
let shop: string;
/** Every page, some of them showing a command that waits and one that was rolled back. */
export let paths: string[];
export let waiting: string;
let rolledBack: string;

export async function setStage() {
  cpSync(join(CHECKOUT, "examples/shop"), cwd, {
    recursive: true,
    filter: (path) => !path.endsWith(".mnemose"),
  });
  const service = start(process.execPath, ["service.mjs"], { cwd, env: { SHOP_TOKEN: SECRET, PORT: "0" } });
  [, shop] = await service.said("stdout", /(http:\S+)\n/);
  const origin = join(cwd, "origins/shop.yaml");
  writeFileSync(origin, readFileSync(origin, "utf8").replace("http://127.0.0.1:8790", shop));
  dev = await startDev({ cwd, flags: ["--allow-executors"] });
  root = clientAt(dev.apiUrl, dev.token);
  await root.text("apply", "--yes", "--project", cwd);
  await root.api.ask(`mutation { setSecret(name: "shop-token", value: "${SECRET}") { name } }`);
  agent = (await root.newMember("deploy-agent", "agent")).api;

  rolledBack = await held("service.release", "checkout", { version: "1.5.0-broken" });
  const { digest } = (await root.api.ask(`{ command(id: "${rolledBack}") { gate { digest } } }`)).command
    .gate;
  await root.api.ask(`mutation { approveCommand(id: "${rolledBack}", digest: "${digest}") { id } }`);
  await reaches(rolledBack, "ROLLED_BACK");
  waiting = await held("service.scale", "checkout", { replicas: 9 }, `${HOSTILE}\u202e${"x".repeat(200)}`);
  paths = [
    ...["/", "/approvals", "/commands", `/commands/${waiting}`, `/commands/${rolledBack}`],
    ...[
      "/catalog",
      "/catalog/service.scale",
      "/record",
      "/servers",
      "/incidents",
      "/deployments",
      "/nowhere",
    ],
    ...SETTINGS.map((section) => `/settings/${section}`),
  ];
}

export async function reaches(id: string, state: string) {
  await vi.waitFor(async () => expect((await root.api.command(id)).state).toBe(state), 60_000);
}

/** Has the agent ask for a change, and waits until the gate holds it. */
export async function held(operation: string, target: string, input = {}, reason = "routine") {
  const request = "mutation ($input: RequestCommandInput!) { requestCommand(input: $input) { id } }";
  const { id } = (await agent.ask(request, { input: { operation, target, input, reason } })).requestCommand;
  await reaches(id, "AWAITING_APPROVAL");
  return id;
}

export const service = async (id: string) =>
  (await fetch(`${shop}/services/${id}`, { headers: { authorization: `Bearer ${SECRET}` } })).json();
export const asRoot = (path: string, options = {}) => openWith(dev.token, dev.apiUrl + path, options);
export const shows = (page: Page, state: string) =>
  page.getByRole("status").getByText(state, { exact: true }).waitFor();

export async function visit(page: Page, path: string) {
  await page.goto(dev.apiUrl + path);
  await loaded(page);
}

export async function staysText(page: Page, linksOut = 0) {
  const text = await page.getByRole("main").innerText();
  expect([text.includes(HOSTILE), text.includes("\u202e")]).toEqual([true, false]);
  expect(await page.locator("main img, main a[href^=http]").count()).toBe(linksOut);
}

export async function isSound(page: Page, linksOut = 0) {
  await staysText(page, linksOut);
  expect(await violationsOn(page)).toEqual([]);
  await page.setViewportSize(PHONE.viewport);
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(PHONE.viewport.width);
  await page.setViewportSize(ROOMY.viewport);
}
