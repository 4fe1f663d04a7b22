// A record is declared, and becomes a running application.

import { expect, test, vi } from "vitest";
import { PATIENTLY } from "../support/team.ts";
import { ADDRESSES, DOMAIN } from "./pair.ts";
import { type Stage, TOKEN } from "./stage.ts";

export const RECORD = "deployments/shop.yaml";

const NEW = `deployment new shop --template web
  --set database.server=web1
  --set 'source.migrate=python migrate.py'
  --set components.web.servers=web1,web2
  --set components.web.health=/health
  --set 'components.web.command=gunicorn --bind \${HOST}:\${PORT} shop:application'`;

export function provisioning(stage: () => Stage) {
  test("an approved record is the intent, reaches a branch byte for byte, and touches no server", async () => {
    const { perform, json, reaches, shop, project, onBoth } = stage();
    await perform(NEW);
    const publication = async () => (await json("list --operation deployment.publish"))[0];
    await reaches((await vi.waitUntil(publication, PATIENTLY)).id, "VERIFIED");
    const { branch, text, ...planned } = await shop();
    expect(planned).toMatchObject({
      stage: "PLANNED",
      instances: [{ standing: "NOT_REPORTED" }, { standing: "NOT_REPORTED" }],
    });
    await project.git("pull", "origin", branch);
    expect(project.read(RECORD)).toBe(text);
    await onBoth("test", "!", "-e", "/srv/apps/shop");
  });

  test("provisioning is refused until its secret is set", async () => {
    const { refusal, mnemose } = stage();
    expect(await refusal("deployment provision shop")).toContain("secrets that are not set: shop.secret-key");
    await mnemose("secret set shop.secret-key --executors", TOKEN);
  });

  test("provisioning serves the first release from both servers, over HTTPS", async () => {
    const { perform, shop, releases, visit, application } = stage();
    const provision = await perform("deployment provision shop");
    expect(JSON.stringify(provision)).not.toContain("open sesame");
    expect(await shop()).toMatchObject({ stage: "LIVE", releases: [application.first] });
    expect(await releases()).toEqual({ web1: application.first, web2: application.first });
    expect(await visit({ path: "/notes", secure: false })).toMatchObject({
      headers: { location: `https://${DOMAIN}/notes` },
    });
  });

  test("the application has its secret and its database", async () => {
    const { post, visit, notes, sql } = stage();
    expect((await visit({ path: "/notes", body: "forged", token: "guess" })).status).toBe(403);
    await post("apples");
    await post("pears");
    expect(await notes()).toEqual(["apples", "pears"]);
    expect(await sql("SELECT text FROM notes ORDER BY id")).toEqual(["apples", "pears"]);
  });

  test("PostgreSQL and the application's port are open to the other server, and to nobody else", async () => {
    const { openPorts } = stage();
    const [web1, web2] = [ADDRESSES.web1, ADDRESSES.web2];
    expect(
      await Promise.all([
        openPorts("web2", web1, [5432]),
        openPorts("web1", web2, [8000]),
        openPorts("outsider", web1, [22, 80, 443, 5432, 8000]),
        openPorts("outsider", web2, [22, 8000]),
      ]),
    ).toEqual([[5432], [8000], [22, 80, 443], [22]]);
  });
}
