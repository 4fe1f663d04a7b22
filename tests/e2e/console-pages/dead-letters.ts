import { expect, test } from "vitest";
import { button, confirm } from "../../support/browser.ts";
import { asRoot, dev, root, waiting } from "./stage.ts";

export function deadLetters() {
  test("a dead letter's command is sent again, and still waits at the gate", async () => {
    const tenantId = (await root.api.ask("{ systemTenant { id } }")).systemTenant.id;
    const { queue_id } = await dev.account.queue("mnemose-commands-dlq-dev");
    const body = { format: 1, kind: "command", tenantId, id: waiting };
    await dev.account.call("POST", `queues/${queue_id}/messages/batch`, {
      messages: [{ body, content_type: "json" }],
    });
    await expect.poll(() => root.json("dead-letter", "list")).toHaveLength(1);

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
}
