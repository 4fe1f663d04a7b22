// A unit stops, the real Prometheus and Alertmanager tell of it, and the operator earns and loses its autonomy.

import { beforeAll, expect, test, vi } from "vitest";
import { incidentsOf } from "../support/incidents.ts";
import { startService } from "../support/service.ts";
import { PATIENTLY, reportOf, type Team } from "../support/team.ts";
import { declarations, startMonitoring } from "./monitoring.ts";
import type { Stage } from "./stage.ts";

const UNIT = "checkout.service";

export function healing(stage: () => Stage) {
  const approved: string[] = [];
  let team: Team;
  let incidents: ReturnType<typeof incidentsOf>;

  const systemctl = (...args: string[]) => stage().guest.run("systemctl", ...args, UNIT);
  const activity = () => systemctl("show", "--value", "--property=ActiveState");

  async function stopUntilProposed() {
    await systemctl("stop");
    return incidents.remedyReaches("AWAITING_APPROVAL");
  }

  async function approveUntilClosed(id: string) {
    expect(await activity()).toBe("inactive");
    await team.approve(id);
    await team.reaches(id, "VERIFIED");
    expect(await incidents.reaches("CLOSED")).toMatchObject({ firing: false, remedyId: id });
    expect(await activity()).toBe("active");
    approved.push(id);
  }

  beforeAll(async () => {
    const { dev, guest } = stage();
    team = await stage().team("healing");
    incidents = incidentsOf(team.admin.api, "UnitDown");
    await team.mnemose("init");
    team.write(declarations((await startService(() => ({}))).url));
    await team.mnemose("add", "operation", "playbooks/site.yml");
    await team.mnemose("apply", "--yes");
    const create = ["token", "create", "--name", "alertmanager", "--role", "agent", "--alerts-only"];
    const { token } = await team.admin.json(...create);
    await systemctl("enable", "--now");
    await team.startExecutor("healing");
    return startMonitoring(guest, dev.apiUrl, token);
  });

  test("a stopped unit brings a proposal with its journal, and the incident closes once it runs", async () => {
    const { incident, remedy } = await stopUntilProposed();
    expect(incident.alert).toMatchObject({ sender: "ALERTMANAGER", labels: { server: "web1", name: UNIT } });
    expect(remedy).toMatchObject({
      operation: "unit.restart",
      target: "web1",
      input: { unit: UNIT },
      reason: `${UNIT} has stopped on web1`,
      requestedBy: { name: "operator", role: "AGENT" },
      source: { kind: "REMEDY", incidentId: incident.id, rule: "unit-down", model: null },
    });
    const evidence = await team.command(remedy.source.evidenceIds[0]);
    expect(reportOf(evidence, "RUN").servers.web1.data.lines.at(-1)).toContain(`Stopped ${UNIT}`);
    await approveUntilClosed(remedy.id);
  });

  test.each(["second", "third"])("the %s restart waits for a person too", async () => {
    await approveUntilClosed((await stopUntilProposed()).remedy.id);
  });

  test("the fourth heals unattended, on the strength of those three", async () => {
    await systemctl("stop");
    await vi.waitFor(async () => expect(await incidents.all()).toHaveLength(4), PATIENTLY);
    const { remedy } = await incidents.remedyReaches("VERIFIED");
    expect(remedy.gate).toMatchObject({ approvals: [], licence: { policy: "restart-units" } });
    expect(remedy.gate.licence.history.toSorted()).toEqual(approved.toSorted());
    await incidents.reaches("CLOSED");
    expect(await activity()).toBe("active");
  });

  test("a restart that fails goes to a person, and its incident stays open until the unit runs", async () => {
    await stage().guest.run("touch", "/srv/checkout-is-broken");
    await systemctl("stop");
    const { remedy } = await incidents.remedyReaches("FAILED");
    expect(remedy.gate).toMatchObject({ approvals: [], licence: { policy: "restart-units" } });
    expect(await incidents.reaches("NEEDS_PERSON")).toMatchObject({ firing: true });

    await stage().guest.run("rm", "/srv/checkout-is-broken");
    await systemctl("start");
    await incidents.reaches("CLOSED");
  });

  test("that failure has suspended autonomy, so the next restart waits", async () => {
    const { remedy } = await stopUntilProposed();
    expect(remedy.gate).toMatchObject({ licence: null, heldBecause: expect.stringContaining("suspended") });
    expect(await activity()).toBe("inactive");
  });

  test("an alert that clears by itself withdraws its proposal", async () => {
    await systemctl("start");
    const invocation = await stage().invocation(UNIT);
    await incidents.remedyReaches("CANCELLED");
    await incidents.reaches("CLOSED");
    expect(await stage().invocation(UNIT)).toBe(invocation);
    expect((await incidents.all()).map(({ state }) => state)).toEqual(Array(6).fill("CLOSED"));
  });
}
