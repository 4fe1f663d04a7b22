import { join } from "node:path";
import { expect, test } from "vitest";
import { button, confirm, region } from "../../support/browser.ts";
import { mnemose, scratch } from "../../support/program.ts";
import { asRoot, cwd, dev, root } from "./stage.ts";

export function record() {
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
    await expect.poll(() => rows.allInnerTexts()).toEqual([expect.stringContaining("proxy")]);
    await page.goBack();
    await expect.poll(() => page.getByLabel("Containing").inputValue()).toBe("");
  });
}
