// A team brings the Ansible repository that it has, and an executor fetches it from git.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, expect, test } from "vitest";
import { everythingIn } from "../support/files.ts";
import { MNEMOSE, scratch } from "../support/program.ts";
import { type Executor, reportOf, type Team } from "../support/team.ts";
import { tap } from "../support/wiretap.ts";
import type { Stage } from "./stage.ts";

const PASSWORD = "plain-text-in-group-vars";
const SETTINGS = "/etc/shop.conf";

export function adoption(stage: () => Stage) {
  const origin = scratch();
  let team: Team;
  let executor: Executor;
  let first: string;

  const git = (...args: string[]) =>
    team.run("git", ["-c", "user.name=Ada", "-c", "user.email=ada@example.com", ...args]);

  async function push(workers?: number) {
    if (workers) team.write({ "playbooks/templates/shop.conf.j2": `workers = ${workers}\n` });
    await git("add", "--all");
    await git("commit", "--message", "Change the shop");
    await git("push", origin, "main");
  }

  const readings = async () =>
    (await team.admin.json("servers")).servers.find(({ name }) => name === "web1").readings;

  beforeAll(async () => {
    team = await stage().team("adoption");
    await git("init", "--bare", "--initial-branch=main", origin);
    await git("init", "--initial-branch=main");
    await push();
    await stage().guest.run("systemctl", "start", "shop");
  });

  test("init and add operation only add files", async () => {
    await team.mnemose("init");
    await team.mnemose("add", "operation", "playbooks/site.yml", "--name", "shop.configure");
    const changes = (await git("status", "--porcelain")).trimEnd().split("\n");
    expect(changes.filter((line) => !line.startsWith("??"))).toEqual([]);
    await team.mnemose("validate");
  });

  test("apply sends names, groups and the mnemose variable, and no password", async () => {
    await push();
    const wire = await tap(stage().dev.apiUrl);
    const through = `MNEMOSE_URL=${new URL(wire.address).origin}`;
    await team.run("env", [through, MNEMOSE, "apply", "--yes"]).finally(wire.close);
    const sent = wire.calls.map(({ body }) => body).join();
    expect(sent).toContain("web1");
    expect(sent).not.toMatch(new RegExp(`${PASSWORD}|ssh_config`));
    expect((await team.admin.api.ask("{ servers { nodes { name groups vars } } }")).servers.nodes).toEqual([
      { name: "gone", groups: ["shop", "spare"], vars: {} },
      { name: "web1", groups: ["shop", "web"], vars: { tier: "front" } },
    ]);
  });

  test("with no executor online, a command waits and says so", async () => {
    first = await team.request("shop.configure", {}, "web");
    expect(await team.command(first)).toMatchObject({
      state: "REQUESTED",
      execution: { noExecutorOnline: true, servers: ["web1"] },
    });
    expect(await team.admin.text("show", first)).toMatch(/no executor/i);
  });

  test("a request goes through its diff and an approval to a changed file and a restarted unit", async () => {
    executor = await team.startExecutor("from-git", { repository: pathToFileURL(origin).href });
    const before = await stage().invocation("shop");
    await team.reaches(first, "AWAITING_APPROVAL");
    expect([stage().read(SETTINGS), await stage().invocation("shop")]).toEqual(["workers = 1\n", before]);

    const { code, stdout, stderr } = await team.admin.attempt("approve", first, "--yes", "--wait");
    expect([code, stdout], stderr).toEqual([0, expect.stringMatching(/^VERIFIED shop\.configure /)]);
    expect(stderr).toMatch(/web1.*-workers = 1\n.*\+workers = 4\n/s);
    expect(stage().read(SETTINGS)).toBe("workers = 4\n");
    expect(await stage().invocation("shop")).not.toBe(before);
    expect(await stage().guest.run("systemctl", "is-active", "shop")).toBe("active");
    expect(reportOf(await team.command(first), "VERIFY").servers.web1).toMatchObject({
      changed: 0,
      checked: 1,
    });
  });

  test("its receipts and evidence are in a record that verifies, and the password is nowhere", async () => {
    const file = join(scratch(), "record.jsonl");
    await team.admin.text("record", "export", file, "--evidence");
    const verdict = await team.admin.json("record", "verify", file);
    expect(verdict).toMatchObject({ unsealed: 0, evidence: 3 });
    expect(await team.admin.text("why", first)).toMatch(/approved.*VERIFIED/s);

    const stored = everythingIn(stage().dev.dataDir);
    expect([stored.includes("+workers = 4"), stored.includes(PASSWORD)]).toEqual([true, false]);
  });

  test("an audit finds drift, mends nothing, and `servers` shows it", async () => {
    const audit = () => team.admin.attempt("audit", "shop.configure", "--target", "web");
    expect(await audit()).toMatchObject({ code: 0 });
    expect(await readings()).toMatchObject([{ operation: "shop.configure", status: "IN_SYNC" }]);

    writeFileSync(stage().guest.path(SETTINGS), "workers = 99\n");
    expect(await audit()).toMatchObject({ code: 2 });
    expect(await readings()).toMatchObject([{ status: "DRIFTED", data: { changed: 2 } }]);
    expect(await team.admin.text("servers")).toMatch(/web1.*drifted.*from-git/is);
    expect(stage().read(SETTINGS)).toBe("workers = 99\n");
  });

  test("what is pushed after apply, or after approval, is neither previewed nor run", async () => {
    await push(5);
    const { id, gate } = await team.held("shop.configure");
    expect(gate.preview.forecast.document.report.servers.web1.tasks[0].diff).toContain("+workers = 4");

    await executor.stop();
    await team.approve(id);
    await push(6);
    Object.assign(executor, await executor.again());
    await team.reaches(id, "VERIFIED");
    expect(stage().read(SETTINGS)).toBe("workers = 4\n");
  });

  test("an approval is void once other playbooks are applied, and the next request shows those", async () => {
    const { id } = await team.held("shop.configure");
    await executor.stop();
    await team.approve(id);
    await team.mnemose("apply", "--yes");
    await executor.again();
    expect((await team.reaches(id, "REFUSED")).failure).toMatch(/changed/);

    const { gate } = await team.held("shop.configure");
    expect(gate.preview.forecast.document.report.servers.web1.tasks[0].diff).toContain("+workers = 6");
    expect(stage().read(SETTINGS)).toBe("workers = 4\n");
  });
}
