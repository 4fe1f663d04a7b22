// The application is suspended, comes back, and gets its earlier data back.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Stage } from "./stage.ts";

const NOTES = ["apples", "pears", "plums"];
const TEARDOWN = "deployment teardown shop --backup --confirm shop";

export function suspending(stage: () => Stage) {
  const rows = () => stage().sql("SELECT text FROM notes ORDER BY id");

  test("teardown refuses what is Live", async () => {
    expect(await stage().refusal(TEARDOWN)).toContain("shop is Live; suspend it first");
  });

  test("suspending takes a verified backup, stops the application, and keeps its data", async () => {
    const { perform, shop, onBoth } = stage();
    const { id } = await perform("deployment suspend shop --backup --confirm shop");
    const suspended = await shop();
    const [backup] = suspended.backups;
    expect(suspended.stage).toBe("SUSPENDED");
    expect(backup).toMatchObject({ id, state: "VERIFIED", tables: 3 });
    const manifest = readFileSync(join(backup.copy, "manifest.json"));
    expect(createHash("sha256").update(manifest).digest("hex")).toBe(backup.sha256);
    const states = await onBoth("systemctl", "show", "--value", "--property=ActiveState", "app-shop.web");
    expect(states).toEqual(["inactive", "inactive"]);
    expect(await rows()).toEqual(NOTES);
  });

  test("every page is then a notice, with the name and the retention date and nothing else", async () => {
    const { visit, shop } = stage();
    const lastDay = new Date(Date.parse((await shop()).retainedUntil) - 1).toISOString().slice(0, 10);
    const [notice, elsewhere] = [await visit(), await visit({ path: "/notes" })];
    expect(elsewhere).toMatchObject({ status: 503, body: notice.body });
    const words = notice.body
      .replaceAll(/<[^>]*>/g, " ")
      .replaceAll(/\s+/g, " ")
      .trim();
    expect(words).toBe(`shop shop Suspended. Retained until ${lastDay}.`);
  });

  test("teardown refuses in the grace period", async () => {
    expect(await stage().refusal(TEARDOWN)).toContain("shop is in its grace period until");
  });

  test("reactivating serves the same release and data again", async () => {
    const { perform, shop, releases, notes } = stage();
    await perform("deployment reactivate shop");
    const live = await shop();
    expect(live).toMatchObject({ stage: "LIVE", retainedUntil: null });
    expect(await releases()).toEqual({ web1: live.releases[0], web2: live.releases[0] });
    expect(await notes()).toEqual(NOTES);
  });

  test("restoring brings back the backup's rows and no others, having backed up those that it replaces", async () => {
    const { perform, shop, post, notes, sql } = stage();
    const [earlier] = (await shop()).backups;
    await sql("DELETE FROM notes");
    await post("a mistake");
    const { id } = await perform(`deployment restore shop --from ${earlier.id} --backup --confirm shop`);
    expect(await rows()).toEqual(NOTES);
    await post("quinces");
    expect(await notes()).toEqual([...NOTES, "quinces"]);
    expect((await shop()).backups[0]).toMatchObject({ id, state: "VERIFIED", rows: earlier.rows - 2 });
  });

  test("a database that has lost every table is restored, though there is nothing to back up", async () => {
    const { perform, shop, notes, sql } = stage();
    const { backups } = await shop();
    const [, atSuspension] = backups;
    const tables = () => sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1");
    const lost = await tables();
    await sql(`DROP TABLE ${lost.join(", ")}`);
    await perform(`deployment restore shop --from ${atSuspension.id} --backup --confirm shop`);
    expect(await tables()).toEqual(lost);
    expect(await rows()).toEqual(NOTES);
    expect(await notes()).toEqual(NOTES);
    expect((await shop()).backups).toEqual(backups);
  });
}
