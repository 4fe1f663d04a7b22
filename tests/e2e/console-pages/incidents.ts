import { expect, test, vi } from "vitest";
import { button, confirm, follow, press, region } from "../../support/browser.ts";
import { startService } from "../../support/service.ts";
import { asRoot, dev, HOSTILE, isSound, ROOMY, reaches, root, shows, staysText } from "./stage.ts";

export function incidents() {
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
    await page
      .getByRole("row")
      .filter({ hasText: "alertmanager (agent)" })
      .getByText("Alerts only")
      .waitFor();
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
    await expect.poll(() => stuck.locator("strong").allInnerTexts()).toEqual([HOSTILE]);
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
}
