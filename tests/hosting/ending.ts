// The application is suspended for good, and torn down.

import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { ADDRESSES } from "./pair.ts";
import { HOSTING } from "./preparing.ts";
import type { Stage } from "./stage.ts";

export function ending(stage: () => Stage) {
  test("it is suspended again, with no grace period", async () => {
    const { project, mnemose, perform, visit } = stage();
    project.edit(HOSTING, /^retentionDays: \d+/m, "retentionDays: 0");
    await project.commit("Keep nothing that is suspended");
    await mnemose("apply --yes");
    await perform("deployment suspend shop --backup --confirm shop");
    expect((await visit()).status).toBe(503);
  });

  test("teardown leaves nothing of it on the servers, and keeps its backups", async () => {
    const { perform, shop, sql, openPorts, onBoth } = stage();
    // What a release leaves when a secret has changed.
    await onBoth("install", "-D", "/dev/null", "/etc/mnemose/apps/shop/app.env.former.json");
    await perform("deployment teardown shop --backup --confirm shop");
    const ended = await shop();
    expect(ended.stage).toBe("DECOMMISSIONED");
    expect(ended.backups.length).toBeGreaterThan(3);
    expect(ended.backups.filter(({ copy }) => !existsSync(copy))).toEqual([]);

    const owned = "SELECT datname FROM pg_database UNION SELECT rolname FROM pg_roles";
    expect((await sql(owned, "postgres")).filter((name) => name.includes("shop"))).toEqual([]);
    expect(await onBoth("find", "/etc", "/srv", "/var/lib", "-name", "*shop*")).toEqual(["", ""]);
    for (const users of await onBoth("getent", "passwd")) expect(users).not.toContain("shop");
    expect(await openPorts("outsider", ADDRESSES.web1, [22, 80, 443])).toEqual([22]);
    expect(await openPorts("web1", ADDRESSES.web1, [443, 6380])).toEqual([]);
    expect(await openPorts("web2", ADDRESSES.web2, [8000])).toEqual([]);
  });
}
