import { expect, test } from "vitest";
import {
  alerted,
  button,
  confirm,
  follow,
  loaded,
  press,
  region,
  violationsOn,
} from "../../support/browser.ts";
import { startService } from "../../support/service.ts";
import { agent, asRoot, held, PHONE, reaches, root, SECRET, service, shows } from "./stage.ts";

export function decisions() {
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
    await loaded(page);
    await page.keyboard.type("ga");
    await page.getByRole("article", { name: "carts.purge on checkout" }).waitFor();
    await page.locator("main:focus").waitFor();
    const focused = () => page.evaluate(() => document.activeElement.textContent);
    for (let presses = 0; presses < 10 && (await focused()) !== "Reject"; presses++)
      await page.keyboard.press("Tab");
    // As on a busy machine, where the next key comes before the frame that brings `close`.
    await page.evaluate(() => addEventListener("close", (event) => event.stopPropagation(), true));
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
}
