// The operations that `init` gives every Ansible repository.

import { beforeAll, expect, test } from "vitest";
import { reportOf, type Team } from "../support/team.ts";
import type { Stage } from "./stage.ts";

const TILL = "till@front.service";

export function starters(stage: () => Stage) {
  let team: Team;

  async function read(operation: string, input = {}) {
    return reportOf(await team.reaches(await team.request(operation, input), "VERIFIED"), "RUN").servers.web1
      .data;
  }

  async function restart(unit: string) {
    const { id } = await team.held("unit.restart", { unit });
    await team.approve(id);
    return team.settled(id);
  }

  beforeAll(async () => {
    team = await stage().team("starters");
    await team.mnemose("init");
    await team.mnemose("apply", "--yes");
    await team.startExecutor("starters");
    await stage().guest.run("systemctl", "start", TILL);
    await expect(stage().guest.run("systemctl", "start", "broken")).rejects.toThrow();
  });

  test("an unreachable server beside a good one fails the read, and the good one's facts are kept", async () => {
    const { failure } = await team.reaches(await team.request("server.facts", {}, "shop"), "FAILED");
    expect(failure).toMatch(/^gone is unreachable/);

    const [gone, web1] = (await team.admin.json("servers")).servers;
    expect(gone.readings).toMatchObject([
      { status: "UNKNOWN", cause: expect.stringContaining("unreachable") },
    ]);
    const number = expect.any(Number);
    expect(web1.readings).toMatchObject([{ operation: "server.facts", status: "READ" }]);
    expect(web1.readings[0].data).toEqual({
      system: {
        distribution: "Debian",
        version: expect.stringMatching(/^\d+/),
        kernel: await stage().guest.run("uname", "-r"),
        architecture: await stage().guest.run("uname", "-m"),
        cpus: number,
        memory_mb: number,
        uptime_seconds: number,
      },
      disks: expect.arrayContaining([{ mount: "/", size_bytes: number, available_bytes: number }]),
      failed_units: expect.arrayContaining(["broken.service"]),
      pending_updates: 0,
    });
  });

  test("an unreachable server beside a good one keeps a change from both", async () => {
    const before = await stage().invocation(TILL);
    const { failure } = await team.reaches(
      await team.request("unit.restart", { unit: TILL }, "shop"),
      "REFUSED",
    );
    expect(failure).toContain("gone is unreachable");
    expect(await stage().invocation(TILL)).toBe(before);
  });

  test("pending updates are unknown on a server without package lists", async () => {
    await stage().guest.run("find", "/var/lib/apt/lists", "-type", "f", "-delete");
    expect((await read("server.facts")).pending_updates).toBeNull();
  });

  test("unit.status and unit.log read a unit, whose words stay text", async () => {
    const [status, log] = await Promise.all([
      read("unit.status", { unit: TILL }),
      read("unit.log", { unit: TILL, lines: 2 }),
    ]);
    expect(status).toEqual({
      unit: TILL,
      active: "active",
      sub: "running",
      enabled: "static",
      since: expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/),
    });
    expect(log.lines).toHaveLength(2);
    expect(log.lines).toContainEqual(expect.stringMatching(/: open \{\{ 6 \* 7 \}\}$/));
  });

  test.each(["unit.status", "unit.log"])("%s fails for a unit that does not exist", async (operation) => {
    const { failure } = await team.reaches(await team.request(operation, { unit: "ngnix" }), "FAILED");
    expect(failure).toContain("There is no unit named ngnix");
  });

  test.each(["--all", "*", "till@*", "a b", "a\n", "../a"])("%j is not taken for a unit", async (unit) => {
    const input = JSON.stringify({ unit });
    expect(await team.agent.refusal("run", "unit.restart", "--target", "web1", "--input", input)).toContain(
      "unit",
    );
  });

  test("unit.restart restarts a unit, and is verified", async () => {
    const before = await stage().invocation(TILL);
    expect(await restart(TILL)).toMatchObject({ state: "VERIFIED", failure: null });
    expect(await stage().invocation(TILL)).not.toBe(before);
  });

  test("unit.restart fails for a unit that keeps dying, though systemd keeps starting it", async () => {
    expect(await restart("flaky")).toMatchObject({
      state: "FAILED",
      failure: expect.stringContaining("flaky did not stay active"),
    });
  });
}
