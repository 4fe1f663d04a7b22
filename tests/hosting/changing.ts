// What else comes up in a deployment's life: a drill, an edit of its record, and a rollback.

import { statSync, truncateSync } from "node:fs";
import { expect, test } from "vitest";
import { ADDRESSES } from "./pair.ts";
import { RECORD } from "./provisioning.ts";
import type { Stage } from "./stage.ts";

export function changing(stage: () => Stage) {
  test("a drill finds that a copy was cut off, and that backup can no longer be restored", async () => {
    const { shop, held, approve, refusal } = stage();
    const [{ id, copy }] = (await shop()).backups;
    const dump = `${copy}/database.dump`;
    truncateSync(dump, statSync(dump).size - 100);
    await approve((await held("deployment drill shop")).id, { outcome: "FAILED" });
    expect((await shop()).backups[0]).toMatchObject({ id, state: "STORED" });
    const restore = `deployment restore shop --from ${id} --no-backup --confirm shop`;
    expect(await refusal(restore)).toContain("that backup is only STORED");
  });

  test("an edited record takes the component off a server and adds Redis, and no request fails meanwhile", async () => {
    const { project, shop, mnemose, json, reaches, approve, perform, during, releases } = stage();
    const [good] = (await shop()).releases;
    project.edit(RECORD, /servers: \[.*web1.*web2.*\]/, "servers: [web2]");
    await project.commit("Leave web1 to the services", {
      [RECORD]: `${project.read(RECORD)}redis: { server: web1, port: 6380 }\n`,
    });
    await mnemose("apply --yes");
    const [{ id }] = await json("list");
    await reaches(id, "AWAITING_APPROVAL");
    await approve(id);

    const answers = await during(perform("deployment provision shop"));
    expect(answers).toEqual([`web1 ${good}`, `web2 ${good}`]);
    expect(await releases()).toEqual({ web2: good });
  });

  test("the server that it left has none of it, and the other only the releases that are kept", async () => {
    const { web1, web2, shop } = stage();
    await web1.run("test", "!", "-e", "/srv/apps/shop");
    const present = await web2.run("ls", "/srv/apps/shop/releases");
    expect(present.split("\n")).toEqual((await shop()).releases.sort());
  });

  test("Redis is open to the application's server, and to nobody else", async () => {
    const { openPorts, web2 } = stage();
    const knock = (from: "web2" | "outsider") => openPorts(from, ADDRESSES.web1, [6380]);
    expect(await Promise.all([knock("web2"), knock("outsider")])).toEqual([[6380], []]);
    const pid = await web2.run("systemctl", "show", "--value", "--property=MainPID", "app-shop.web");
    expect(await web2.run("cat", `/proc/${pid}/environ`)).toMatch(
      /REDIS_URL=redis:[^\0]*@10\.77\.0\.11:6380/,
    );
  });

  test("a rollback returns to a kept release, and migrates nothing", async () => {
    const { application, perform, releases, sql } = stage();
    const runs = await sql("SELECT count(*) FROM runs");
    await perform(`deployment rollback shop --to ${application.first.slice(0, 7)}`);
    expect(await releases()).toEqual({ web2: application.first });
    expect(await sql("SELECT count(*) FROM runs")).toEqual(runs);
  });
}
