// The project gets hosting, and the servers their baseline.

import { expect, test } from "vitest";
import type { Stage } from "./stage.ts";

export const HOSTING = "hosting/hosting.yaml";

export function preparing(stage: () => Stage) {
  test("hosting is off until it is enabled", async () => {
    const { mnemose, project, application, refusal } = stage();
    await mnemose("init");
    await mnemose(`add hosting --repository shop=${application.url}`);
    expect(await mnemose("validate")).toContain("The project is valid");
    await project.commit("Add hosting");
    await mnemose("apply --yes");
    expect(await refusal("deployment provision shop")).toContain("hosting is off; set `enabled: true`");
  });

  test("enabled, it asks for a deployment", async () => {
    const { mnemose, project, refusal } = stage();
    project.edit(HOSTING, "enabled: false", "enabled: true");
    await project.commit("Enable hosting");
    await project.git("push");
    await mnemose("apply --yes");
    expect(await refusal("deployment provision shop")).toContain("there is no deployment shop");
  });

  test("the baseline's preview changes nothing, and its run hardens both servers", async () => {
    const { held, approve, onBoth } = stage();
    const baseline = await held("run server.baseline --target all");
    expect(baseline.gate.preview.forecast).toMatchObject({ complete: true });
    await onBoth("test", "!", "-e", "/usr/sbin/nft");

    await approve(baseline.id);
    for (const settings of await onBoth("sshd", "-T"))
      expect(settings).toContain("passwordauthentication no");
    for (const rules of await onBoth("nft", "list", "ruleset")) expect(rules).toContain("policy drop");
  });
}
