// A good release, a bad one, and what the board then shows.

import { expect, test, vi } from "vitest";
import { PATIENTLY } from "../support/team.ts";
import type { Stage } from "./stage.ts";

/** migrate.py would hide a second run, so this makes each one leave a row. */
const COUNT_RUNS = `
with connect() as database:
    database.run("INSERT INTO runs DEFAULT VALUES")
`;

export function releasing(stage: () => Stage) {
  const current = () => stage().onBoth("sh", "-c", 'basename "$(realpath /srv/apps/shop/current)"');

  test("a release runs the approved commit though its branch has moved, and no request fails meanwhile", async () => {
    const { application, held, approve, during, releases, onBoth } = stage();
    const good = await application.commit("Count the migrations", {
      "migrations/002_runs.sql": "CREATE TABLE runs (id serial PRIMARY KEY);\n",
      "migrate.py": application.read("migrate.py") + COUNT_RUNS,
    });
    const release = await held("deployment release shop");
    expect(release.gate.preview).toMatchObject({
      before: { commit: application.first },
      after: { commit: good },
    });
    await onBoth("test", "!", "-e", `/srv/apps/shop/releases/${good}`);
    await application.commit("Slip something in", { "unreviewed.txt": "nobody approved this\n" });

    const answers = await during(approve(release.id));
    const expected = ["web1", "web2"].flatMap((server) =>
      [application.first, good].map((it) => `${server} ${it}`),
    );
    expect(expected).toEqual(expect.arrayContaining(answers));
    expect(await releases()).toEqual({ web1: good, web2: good });
    await onBoth("test", "!", "-e", "/srv/apps/shop/current/unreviewed.txt");
  });

  test("its migration ran once, after a verified backup of the two tables that were there before", async () => {
    const { sql, shop } = stage();
    expect(await sql("SELECT count(*) FROM runs")).toEqual(["1"]);
    expect((await shop()).backups).toMatchObject([{ state: "VERIFIED", tables: 2, rows: 3 }]);
  });

  test("a release that fails on the second server is taken back from both, by itself", async () => {
    const { application, held, approve, during, releases, shop, notes, sql } = stage();
    const [good] = (await shop()).releases;
    application.edit("shop.py", /^LONGEST_NOTE/m, 'assert socket.gethostname() != "web2"\nLONGEST_NOTE');
    const bad = await application.commit("Work on web1 alone");
    const release = await held("deployment release shop");

    const answers = await during(approve(release.id, { outcome: "ROLLED_BACK" }));
    expect(answers).toEqual([`web1 ${good}`, `web1 ${bad}`, `web2 ${good}`].sort());
    expect(await releases()).toEqual({ web1: good, web2: good });
    expect(await current()).toEqual([good, good]);
    expect(await shop()).toMatchObject({ stage: "LIVE", releases: [good, application.first] });
    expect(await notes()).toEqual(await sql("SELECT text FROM notes ORDER BY id"));
  });

  test("the board shows what each server has signed, and its logs", async () => {
    const { shop, mnemose, post, onBoth } = stage();
    await post("plums");
    const [good] = (await shop()).releases;
    await vi.waitFor(async () => {
      await onBoth("systemctl", "start", "mnemose-report-shop");
      expect(await mnemose("deployment logs shop --search note")).toContain("added note 3");
    }, PATIENTLY);
    const agreeing = { standing: "CURRENT", release: good, differences: [] };
    expect((await shop()).instances).toMatchObject([agreeing, agreeing]);
    expect(await mnemose("deployment show shop")).toContain(good.slice(0, 7));
  });
}
