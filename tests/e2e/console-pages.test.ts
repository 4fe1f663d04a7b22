import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import type { Page } from "playwright-core";
import { beforeAll, describe, expect, test, vi } from "vitest";
import {
  alerted,
  button,
  confirm,
  follow,
  loaded,
  openWith,
  press,
  region,
  violationsOn,
} from "../support/browser.ts";
import { type Client, clientAt } from "../support/client.ts";
import { type Dev, startDev } from "../support/dev.ts";
import type { Gateway } from "../support/gateway.ts";
import { playExecutor } from "../support/played-executor.ts";
import { CHECKOUT, mnemose, scratch, start } from "../support/program.ts";
import { startService } from "../support/service.ts";

const SECRET = "open-sesame";
const HOSTILE = '<img src=x onerror=alert(1)><a href="https://example.com">here</a>';
const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true };
const ROOMY = { viewport: { width: 1280, height: 800 } };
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

const cwd = scratch();
let dev: Dev;
let root: Client;
let agent: Gateway;
let shop: string;
/** Every page, some of them showing a command that waits and one that was rolled back. */
let paths: string[];
let waiting: string;
let rolledBack: string;

beforeAll(async () => {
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
    ...["/catalog", "/catalog/service.scale", "/record", "/servers", "/incidents", "/nowhere"],
    ...SETTINGS.map((section) => `/settings/${section}`),
  ];
});

async function reaches(id: string, state: string) {
  await vi.waitFor(async () => expect((await root.api.command(id)).state).toBe(state), 60_000);
}

/** Has the agent ask for a change, and waits until the gate holds it. */
async function held(operation: string, target: string, input = {}, reason = "routine") {
  const request = "mutation ($input: RequestCommandInput!) { requestCommand(input: $input) { id } }";
  const { id } = (await agent.ask(request, { input: { operation, target, input, reason } })).requestCommand;
  await reaches(id, "AWAITING_APPROVAL");
  return id;
}

const service = async (id: string) =>
  (await fetch(`${shop}/services/${id}`, { headers: { authorization: `Bearer ${SECRET}` } })).json();
const asRoot = (path: string, options = {}) => openWith(dev.token, dev.apiUrl + path, options);
const shows = (page: Page, state: string) =>
  page.getByRole("status").getByText(state, { exact: true }).waitFor();

async function visit(page: Page, path: string) {
  await page.goto(dev.apiUrl + path);
  await loaded(page);
}

async function staysText(page: Page) {
  const text = await page.getByRole("main").innerText();
  expect([text.includes(HOSTILE), text.includes("\u202e")]).toEqual([true, false]);
  expect(await page.locator("main img, main a[href^=http]").count()).toBe(0);
}

async function isSound(page: Page) {
  await staysText(page);
  expect(await violationsOn(page)).toEqual([]);
  await page.setViewportSize(PHONE.viewport);
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(PHONE.viewport.width);
  await page.setViewportSize(ROOMY.viewport);
}

test("a person requests, approves, watches the command verify and reads its receipts", async () => {
  const page = await asRoot("/catalog");
  await follow(page, /^service.scale/);
  await page.getByLabel("Target").selectOption("checkout-staging");
  await page.getByLabel("replicas").fill("11");
  await press(page, "Dry run");
  await alerted(page, "replicas");
  await page.getByLabel("replicas").fill("3");
  await press(page, "Dry run");
  await button(page, "Request").waitFor();

  await page.getByLabel("replicas").fill("4");
  expect(await button(page, "Request").count(), "other values need their own dry run").toBe(0);
  await page.getByLabel("Reason").fill("a load test");
  await press(page, "Dry run");
  await press(page, "Request");
  await shows(page, "Awaiting approval");
  expect(await page.locator("del, ins").allInnerTexts()).toEqual(["replicas: 1", "replicas: 4"]);
  expect((await service("checkout-staging")).replicas).toBe(1);

  await confirm(page, button(page, "Approve"));
  await shows(page, "Verified");
  expect((await service("checkout-staging")).replicas).toBe(4);

  const timeline = region(page, "Timeline");
  await timeline.getByText(/root.* approved it/).waitFor();
  await timeline
    .getByRole("listitem")
    .filter({ hasText: '"state": "VERIFIED"' })
    .getByText(/Receipt \d+/)
    .click();
  await timeline.getByText('"state": "VERIFIED"').waitFor();
  await region(page, "Evidence and logs").getByText("The run: PUT → 200").click();
  await page.getByText("Bearer [secret shop-token]").filter({ visible: true }).waitFor();
  expect(await page.content()).not.toContain(SECRET);

  const steps = await timeline.getByRole("listitem").count();
  await follow(page, "In the record");
  await expect
    .poll(() => page.getByRole("list", { name: "Receipts" }).getByRole("listitem").count())
    .toBe(steps);
  await follow(page, "Catalog");
  await page.getByText("1 of 2 verified runs to autonomy in staging").waitFor();
});

test("on a phone, a destructive command is approved only with its target typed", async () => {
  const id = await held("carts.purge", "checkout-staging");
  const page = await asRoot("/approvals", PHONE);
  await press(page.getByRole("article", { name: "carts.purge on checkout-staging" }), "Approve");
  const dialog = page.getByRole("dialog");
  for (const typed of ["", "checkout"]) {
    await dialog.getByRole("textbox").fill(typed);
    await page.keyboard.press("Enter");
    expect(await button(dialog, "Approve").isDisabled()).toBe(true);
  }
  expect((await root.api.command(id)).state).toBe("AWAITING_APPROVAL");

  await dialog.getByRole("textbox").fill("checkout-staging");
  expect(await violationsOn(page)).toEqual([]);
  await press(dialog, "Approve");
  await follow(page, "Follow it");
  await shows(page, "Verified");
  expect((await service("checkout-staging")).carts).toBe(0);
});

test("by keyboard alone, a command is rejected with a reason", async () => {
  const id = await held("carts.purge", "checkout");
  const page = await asRoot("/");
  await page.keyboard.type("ga");
  await page.getByRole("article", { name: "carts.purge on checkout" }).waitFor();
  const focused = () => page.evaluate(() => document.activeElement.textContent);
  for (let presses = 0; presses < 10 && (await focused()) !== "Reject"; presses++)
    await page.keyboard.press("Tab");
  for (const key of ["Enter", "Escape"]) await page.keyboard.press(key);
  await page.getByRole("dialog").waitFor({ state: "detached" });
  expect(await focused()).toBe("Reject");

  await page.keyboard.press("Enter");
  await page.keyboard.type("go gently");
  for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  await reaches(id, "REJECTED");
  expect(await root.text("why", id)).toContain("go gently");
});

test("an interrupted command waits on the overview until a person resolves it", async () => {
  // A reply that never comes leaves the outcome unknown.
  const proxy = await startService(({ method }, response) =>
    method === "GET" ? {} : void response.destroy(),
  );
  const { document, version } = (await root.api.ask("{ catalog { document version } }")).catalog;
  document.origins.push({ name: "proxy", url: proxy.url });
  document.targets.push({ name: "edge", environment: "staging", origin: "proxy" });
  const http = {
    run: { method: "POST", path: "/restart" },
    verify: { path: "/", expect: { status: [200] } },
  };
  document.operations.push({ name: "proxy.restart", risk: "mutating", targets: ["edge"], http });
  const apply = `mutation ($document: JSON!) { applyCatalog(document: $document, baseVersion: ${version}) { version } }`;
  await root.api.ask(apply, { document });

  const page = await asRoot(`/commands/${await held("proxy.restart", "edge")}`);
  await page.getByText("only its request can be shown").waitFor();
  await confirm(page, button(page, "Approve"));
  await shows(page, "Interrupted");
  await follow(page, "Overview");
  await follow(region(page, "Waiting for you"), /^proxy.restart.*Interrupted/);
  await confirm(page, button(page, "Resolve"), { "What you found": "It did restart." });
  await page.getByText("root has looked into it. It did restart.").waitFor();
  await follow(page, "Overview");
  await region(page, "Waiting for you").getByText("proxy.restart").waitFor({ state: "detached" });
});

test("a viewer is offered nothing that changes anything, but their own tokens", async () => {
  const page = await openWith((await root.newMember("onlooker", "viewer")).issued.token, dev.apiUrl);
  const offered = new Set();
  for (const path of paths) {
    await visit(page, path);
    expect(await page.getByRole("alert").allInnerTexts(), path).toEqual([]);
    for (const label of await page.locator("main button:not(.row)").allInnerTexts()) offered.add(label);
  }
  expect(offered).toEqual(new Set(["Search", "Copy link", "Export", "Make a token", "Revoke"]));
});

test("a second tap cannot approve, and a decision that came too late says so", async () => {
  const id = await held("service.scale", "checkout-staging", { replicas: 7 }, "overtaken");
  const page = await asRoot("/approvals");
  const card = page.getByRole("article").filter({ hasText: "overtaken" });
  const atOnce = await button(card, "Approve").evaluate(async (approve: HTMLElement) => {
    approve.click();
    await Promise.resolve();
    return getComputedStyle(document.querySelector("dialog [type=submit]")).pointerEvents;
  });
  expect(atOnce).toBe("none");

  await page.route("**/graphql", async (route) => {
    if (route.request().postData().includes("approveCommand"))
      await agent.ask(`mutation { cancelCommand(id: "${id}") { id } }`);
    await route.continue();
  });
  await press(page.getByRole("dialog"), "Approve");
  await card.waitFor({ state: "detached" });
  await alerted(page, "is CANCELLED, and not awaiting approval");
});

test("an agent's words stay text", async () => {
  const page = await asRoot("/");
  for (const path of ["/", "/approvals", `/commands/${waiting}`, `/record?command=${waiting}`]) {
    await visit(page, path);
    const text = await page.getByRole("main").innerText();
    expect([text.includes("<img src=x onerror=alert(1)>"), text.includes("\u202e")], path).toEqual([
      true,
      false,
    ]);
    expect(await page.locator("main img, main a[href^=http]").count()).toBe(0);
  }
});

test("no page has a serious violation, light or dark, or is wider than a phone", async () => {
  const page = await asRoot("/");
  for (const path of paths) {
    await page.setViewportSize({ width: 1280, height: 800 });
    await visit(page, path);
    expect(await page.getByRole("alert").allInnerTexts(), path).toEqual([]);
    expect(await violationsOn(page), path).toEqual([]);
    await page.setViewportSize(PHONE.viewport);
    expect(await page.evaluate("document.documentElement.scrollWidth"), path).toBe(PHONE.viewport.width);
  }
});

test("the first load of any page is under 200 KB of gzipped JavaScript", async () => {
  const page = await asRoot("/");
  const sizes = new Map<string, number>();
  for (const path of paths.slice(0, 12)) {
    await visit(page, path);
    const urls = await page.evaluate(() => performance.getEntriesByType("resource").map(({ name }) => name));
    for (const url of urls.filter((url) => url.endsWith(".js") && !sizes.has(url))) {
      sizes.set(url, gzipSync(await (await fetch(url)).bytes()).length);
    }
    const total = urls.reduce((sum, url) => sum + (sizes.get(url) ?? 0), 0);
    expect(total, path).toBeGreaterThan(50_000);
    expect(total, path).toBeLessThan(200_000);
  }
});

test("a hidden tab asks nothing, and what cannot be refreshed is marked as out of date", async () => {
  const page = await asRoot("/");
  await page.clock.install();
  await visit(page, "/");
  let requests = 0;
  page.on("request", () => requests++);
  // Headless Chromium never hides a page by itself.
  const setVisibility = (value: string) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "visibilityState", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange", { bubbles: true }));
    }, value);

  await setVisibility("hidden");
  await page.clock.fastForward("01:00:00");
  await page.evaluate(() => fetch("/mark.svg"));
  expect(requests).toBe(1);

  await page.context().setOffline(true);
  await setVisibility("visible");
  await alerted(page, "Out of date");
  await region(page, "Platform").getByText("Health unknown").waitFor();
});

test("a dead letter's command is sent again, and still waits at the gate", async () => {
  const tenantId = (await root.api.ask("{ systemTenant { id } }")).systemTenant.id;
  const { queue_id } = await dev.account.queue("mnemose-commands-dlq-dev");
  const body = { format: 1, kind: "command", tenantId, id: waiting };
  await dev.account.call("POST", `queues/${queue_id}/messages/batch`, {
    messages: [{ body, content_type: "json" }],
  });
  await expect.poll(() => root.json("dead-letter", "list"), { timeout: 60_000 }).toHaveLength(1);

  const page = await asRoot("/settings/dead-letters");
  const sent = page.waitForResponse((response) =>
    response.request().postData()?.includes("replayDeadLetter"),
  );
  await confirm(page, button(page.getByRole("row").filter({ hasText: waiting }), "Replay"));
  expect(await (await sent).json()).toEqual({
    data: { replayDeadLetter: { messageId: expect.any(String) } },
  });
  expect((await root.api.command(waiting)).state).toBe("AWAITING_APPROVAL");
});

describe("playbooks", () => {
  const REPOSITORY = "ab".repeat(32);
  const diff = `--- /etc/motd\n+++ /etc/motd\n@@ -1,2 +1,2 @@\n Welcome\n-old\n+${HOSTILE}\u202e\n`;
  const write = { name: `Write ${HOSTILE}`, module: "copy", result: "changed", diff };
  const written = { changed: 1, tasks: [write] };
  let executor: Awaited<ReturnType<typeof playExecutor>>;

  test("servers show what is unknown until an executor has read and audited them", async () => {
    const page = await asRoot("/servers", ROOMY);
    await page.getByText("No servers yet").waitFor();
    const { document } = (await root.api.ask("{ catalog { document } }")).catalog;
    const facts = { playbook: "facts.yml", keep: true };
    const site = { playbook: "site.yml", verify: "unchanged" };
    await root.api.apply({
      ...document,
      repository: { digest: REPOSITORY },
      fleets: [{ name: "main" }],
      servers: ["db1", "web1", "web2", "web3"].map((name) => ({
        name,
        fleet: "main",
        groups: [name.slice(0, -1)],
      })),
      operations: [
        ...document.operations,
        { name: "server.facts", risk: "read", targets: ["all"], ansible: facts },
        { name: "web.configure", risk: "mutating", targets: ["web"], ansible: site },
      ],
    });
    await follow(page, "Catalog");
    await region(page, "Fleets").getByText("main").waitFor();
    await follow(page, "Their servers");
    const server = (name: string) => page.getByRole("listitem").filter({ hasText: name });
    await server("db1").getByText("Never read").waitFor();
    await page.getByText("No executor has enrolled").waitFor();

    await confirm(page, button(page, "Refresh facts"));
    await page.getByText("No executor is online").waitFor();
    executor = await playExecutor(dev.apiUrl, (await root.newMember("bastion", "executor")).issued.token);
    const usual = {
      system: { distribution: "Debian", version: "13" },
      disks: [{ mount: "/var", size_bytes: 100, available_bytes: 4 }],
      failed_units: [`${HOSTILE}\u202e`],
      pending_updates: 3,
    };
    await executor.claim();
    await executor.report({
      db1: {
        status: "unreachable",
        tasks: [{ ...write, result: "failed", diff: null, message: "no route" }],
      },
      web1: { data: usual },
      web2: { data: { system: [1], disks: "many", failed_units: { toString: 1 } } },
      web3: {},
    });
    await region(page, "Evidence and logs").getByText('"mount": "/var"').first().waitFor();

    await follow(page, "Servers");
    await confirm(page, button(page, "Audit"));
    await executor.claim();
    await executor.report({ web1: written, web2: {}, web3: {} });
    await follow(page, "Servers");
    await server("web1").getByText("Drifted").waitFor();
    await region(page, "Executors").getByText("Online", { exact: true }).waitFor();
    expect(await server("db1").innerText()).toMatch(/Unknown.*no route.*Never audited/s);
    expect(await server("web1").innerText()).toMatch(/Debian 13.*96% of \/var.*3 pending/s);
    expect(await server("web2").innerText()).toMatch(/(Unknown.*){4}In sync/s);
    await isSound(page);

    await page.getByLabel("Find a server").fill("drifted");
    await page.keyboard.press("Enter");
    await region(page, "1 of 4 servers").getByRole("heading", { name: "web1" }).waitFor();
  });

  test("a playbook is approved only beside its forecast, shows its log, and can be stopped", async () => {
    const page = await asRoot("/catalog/web.configure", ROOMY);
    await page.getByLabel("Target").selectOption("web2");
    const targets = await page.getByLabel("Target").locator("option").allInnerTexts();
    expect(targets.map((text) => text.split(" ")[0])).toEqual(["Choose…", "web", "web1", "web2", "web3"]);
    await press(page, "Dry run");
    expect((await executor.claim()).scope.servers).toEqual(["web2"]);
    await executor.report({ web2: written });
    await page.getByRole("insertion").waitFor();

    await page.getByLabel("Target").selectOption("web");
    const isForecast = (body: string) => body.includes("query Forecast");
    await page.route("**/graphql", (route) =>
      isForecast(route.request().postData()) ? route.fulfill({ status: 503 }) : route.continue(),
    );
    const request =
      'mutation { requestCommand(input: { operation: "web.configure", target: "web" }) { id } }';
    await agent.ask(request);
    await executor.claim();
    const migrate = { name: "Migrate", module: "command", result: "unpredicted" };
    const start = { name: "Start it", module: "service", result: "failed", message: "no such unit" };
    const early = { status: "failed", changed: 1, unpredicted: 1, tasks: [write, migrate, start] };
    await executor.report({ web1: written, web2: written, web3: early });

    await follow(page, /^Approvals/);
    const card = page.getByRole("article", { name: "web.configure on web" });
    await card.getByRole("alert").waitFor();
    expect(await button(card, "Approve").count()).toBe(0);
    await page.unroute("**/graphql");
    await press(card, "Try again");
    await button(card, "Approve").waitFor();
    expect(await card.locator(".outcome strong").allInnerTexts()).toEqual(["web3", "web1, web2"]);
    expect(await card.getByRole("deletion").allInnerTexts()).toEqual(["old", "old"]);
    for (const text of [REPOSITORY, "Not predicted Migrate", "Check mode stopped at “Start it”"]) {
      await card.getByText(text).waitFor();
    }
    await isSound(page);

    await confirm(page, button(card, "Approve"));
    expect((await executor.claim()).phase).toBe("run");
    await executor.heartbeat(`TASK [${HOSTILE}]\n`.repeat(50));
    await follow(page, "Follow it");
    await page.getByRole("log").getByText(HOSTILE).waitFor();
    await isSound(page);
    await press(page, "Stop");
    await page.getByRole("dialog").getByText("The outcome will be unknown").waitFor();
    await press(page.getByRole("dialog"), "Stop");
    await page.getByText("has told the executor to stop").waitFor();
    expect(await executor.heartbeat("")).toBe("stop");
    await executor.report({ web1: written }, { kind: "cut-short", cause: "it was cancelled" });
    await shows(page, "Interrupted");
    const silent = region(page, "Evidence and logs").locator(".outcome", { hasText: "No word from it" });
    await silent.getByText("web2, web3").waitFor();
  });
});

test("a hostile alert and a model's answer stay text, from the overview to the approval, until a person clears it", async () => {
  const words = `${HOSTILE}\u202e https://example.com/${"x".repeat(80)}`;
  const llm = await startService(({ json }) => {
    const remedy = JSON.stringify(json ?? "").includes("ShopSlow")
      ? { operation: "service.scale", target: "checkout", input: { replicas: 5 } }
      : { operation: null, target: null, input: {} };
    return { choices: [{ message: { content: JSON.stringify({ diagnosis: words, ...remedy }) } }] };
  });
  const { document } = (await root.api.ask("{ catalog { document } }")).catalog;
  await root.api.apply({
    ...document,
    origins: [...document.origins, { name: "llm", url: llm.url }],
    models: [{ name: "triage", origin: "llm", model: "scripted-1" }],
    alertRules: [
      {
        name: "slow",
        match: { alertname: "ShopSlow" },
        target: "checkout",
        evidence: [{ operation: "service.status" }],
        diagnosis: "it is slow",
      },
    ],
    schedules: [{ name: "leap-day", cron: "0 0 29 2 *", operation: "service.status", target: "checkout" }],
    healthChecks: [{ name: "llm-up", origin: "llm", path: "/health" }],
  });

  const page = await asRoot("/settings/tokens", ROOMY);
  await press(page, "Make a token");
  await page.getByLabel("Acts as").selectOption("A new agent that can only send alerts");
  await page.getByLabel("Token name").fill("alertmanager");
  await page.keyboard.press("Enter");
  const token = await page.getByRole("dialog").locator(".typed").innerText();
  await press(page, "Close");
  await page.getByRole("row").filter({ hasText: "alertmanager (agent)" }).getByText("Alerts only").waitFor();
  const alerts = [HOSTILE, "ShopSlow"].map((alertname) => ({
    status: "firing",
    labels: { alertname, note: words },
    annotations: { runbook_url: "https://example.com", summary: words },
  }));
  const response = await fetch(`${dev.apiUrl}/webhooks/alertmanager`, {
    method: "POST",
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
    body: JSON.stringify({ version: "4", status: "firing", alerts }),
  });
  expect(response.ok, await response.text()).toBe(true);
  const { remedyId } = await vi.waitFor(async () => {
    const { nodes } = (await root.api.ask("{ incidents { nodes { state remedyId } } }")).incidents;
    expect(nodes.map(({ state }) => state).sort()).toEqual(["NEEDS_PERSON", "PROPOSED"]);
    return nodes.find(({ remedyId }) => remedyId);
  }, 60_000);
  await reaches(remedyId, "AWAITING_APPROVAL");

  await follow(page, "Overview");
  const stuck = region(page, "Incidents that need a person");
  await expect.poll(() => stuck.locator("strong").allInnerTexts(), { timeout: 20_000 }).toEqual([HOSTILE]);
  await follow(stuck, "All incidents");
  await region(page, "Schedules").getByText("Never run").waitFor();
  await region(page, "Health checks").getByText("llm-up").waitFor();
  await region(page, "Open").getByText("ShopSlow").waitFor();
  expect(await region(page, "Open").locator("strong").allInnerTexts()).toEqual([HOSTILE, "ShopSlow"]);
  await staysText(page);

  await follow(page, /^ShopSlow/);
  await region(page, "Diagnosis").getByText("By the model scripted-1").waitFor();
  await region(page, "Evidence").getByText("Verified").waitFor();
  await isSound(page);
  await follow(page, "Review and decide");
  await region(page, "Alert and evidence").getByText("service.status").waitFor();
  await page.getByText("may have misled it").waitFor();

  await follow(page, /^Approvals/);
  const card = page.getByRole("article").filter({ hasText: "The model scripted-1, as a remedy" });
  for (const text of ["may have misled it", "runbook_url", "service.status"])
    await card.getByText(text).waitFor();
  await isSound(page);

  await follow(card, "ShopSlow");
  await confirm(page, button(page, "The alert has cleared"));
  await reaches(remedyId, "CANCELLED");
  await shows(page, "Closed");
  await follow(page, "Catalog");
  await region(page, "Alert rules").getByText("Left to the model").waitFor();
});

describe("the record", () => {
  test("is exported as a file that `mnemose record verify` accepts", async () => {
    const page = await asRoot("/record");
    await confirm(page, button(page, "File a receipt"), { "What was done": "restarted the proxy by hand" });
    await page.getByText("restarted the proxy by hand").waitFor();
    const { publicKey, receipts } = (await root.api.ask("{ record { publicKey receipts } }")).record;

    const file = join(scratch(), "record.jsonl");
    const download = page.waitForEvent("download");
    await confirm(page, button(page, "Export"));
    await (await download).saveAs(file);
    const { code, stdout, stderr } = await mnemose(["record", "verify", file, "--key", publicKey, "--json"], {
      cwd,
    });
    expect(code, stderr).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject({ receipts });
  });

  test("keeps few rows in the document, and can be searched, with 100,000 receipts", async () => {
    const { record } = await root.api.ask("{ record { tenantId receipts } }");
    await dev.account.sql(
      "dev",
      `WITH RECURSIVE copies (n) AS (SELECT ${record.receipts + 1} UNION ALL SELECT n + 1 FROM copies WHERE n < 100000)
       INSERT INTO receipts (tenant_id, number, kind, actor_id, at, body)
       SELECT tenant_id, n, kind, actor_id, at, body FROM copies, receipts WHERE tenant_id = ?1 AND kind = 'set-secret'`,
      [record.tenantId],
    );
    const page = await asRoot("/record");
    await region(page, "The chain").getByText("100,000 receipts").waitFor();
    const list = page.getByRole("list", { name: "Receipts" });
    const rows = list.getByRole("listitem");
    for (let read = 100; read <= 2_000; read += 100) {
      await page.waitForFunction(
        (read) => document.querySelector(".scroller ol")?.clientHeight >= read * 52,
        read,
      );
      await list.evaluate(({ parentElement }, read) => parentElement.scrollTo(0, (read - 10) * 52), read);
      await list.locator(`[aria-posinset="${read}"]`).waitFor();
      expect(await rows.count()).toBeLessThan(40);
    }
    await list.locator('[aria-posinset="2000"]').getByRole("button").click();
    await page.getByRole("dialog", { name: "Receipt 98001" }).waitFor();
    await page.keyboard.press("Escape");

    await page.getByLabel("Containing").fill("the PROXY by hand");
    await page.keyboard.press("Enter");
    await expect
      .poll(() => rows.allInnerTexts(), { timeout: 30_000 })
      .toEqual([expect.stringContaining("proxy")]);
    await page.goBack();
    await expect.poll(() => page.getByLabel("Containing").inputValue()).toBe("");
  });
});
