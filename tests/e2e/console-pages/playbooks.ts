import { expect, test } from "vitest";
import { button, confirm, follow, press, region } from "../../support/browser.ts";
import { playExecutor } from "../../support/played-executor.ts";
import { agent, asRoot, dev, HOSTILE, isSound, ROOMY, root, shows } from "./stage.ts";

export function playbooks() {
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
}
