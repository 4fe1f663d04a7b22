import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { alerted, openWith, region, violationsOn } from "../../support/browser.ts";
import { asRoot, dev, PHONE, paths, root, visit, waiting } from "./stage.ts";

export function everyPage() {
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
    // One address for each bundle. A deployment's pages load theirs even if it is missing.
    const pages = paths.filter((path) => !/^\/(settings\/|commands\/|nowhere)/.test(path));
    const others = [
      `/commands/${waiting}`,
      "/settings/members",
      "/deployments/new/instance",
      "/deployments/x",
      "/deployments/x/release",
    ];
    for (const path of [...pages, ...others]) {
      await visit(page, path);
      const urls = await page.evaluate(() =>
        performance.getEntriesByType("resource").map(({ name }) => name),
      );
      for (const url of urls.filter((url) => url.endsWith(".js") && !sizes.has(url))) {
        sizes.set(url, gzipSync(await (await fetch(url)).bytes()).length);
      }
      const total = urls.reduce((sum, url) => sum + (sizes.get(url) ?? 0), 0);
      expect(total, path).toBeGreaterThan(50_000);
      expect(total, path).toBeLessThan(200_000);
    }
  });

  test("the providers' settings name the issuer and subject that a cloud must trust", async () => {
    const { url, subject } = (await root.api.ask("{ issuer { url subject } }")).issuer;
    const panel = region(await asRoot("/settings/providers"), "Identity in other clouds");
    await panel.getByText("Signing", { exact: true }).waitFor();
    expect(await panel.getByRole("definition").allInnerTexts()).toEqual([url, subject]);
  });

  test("a hidden tab asks nothing, and what cannot be refreshed is marked as out of date", async () => {
    const page = await asRoot("/");
    await page.clock.install();
    await visit(page, "/");
    // Headless Chromium never hides a page by itself.
    const setVisibility = (value: string) =>
      page.evaluate((value) => {
        Object.defineProperty(document, "visibilityState", { value, configurable: true });
        document.dispatchEvent(new Event("visibilitychange", { bubbles: true }));
      }, value);

    await setVisibility("hidden");
    await page.waitForLoadState("networkidle");
    let requests = 0;
    page.on("request", () => requests++);
    await page.clock.fastForward("01:00:00");
    await page.evaluate(() => fetch("/mark.svg"));
    expect(requests).toBe(1);

    await page.context().setOffline(true);
    await setVisibility("visible");
    await alerted(page, "Out of date");
    await region(page, "Platform").getByText("Health unknown").waitFor();
  });
}
