// The systemd unit that Mnemose ships, running an executor in the guest.

import { cpSync, globSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test, vi } from "vitest";
import { which } from "../../scripts/bootstrap/programs.js";
import { writeFiles } from "../support/files.ts";
import { MNEMOSE } from "../support/program.ts";
import { PATIENTLY, reportOf } from "../support/team.ts";
import type { Stage } from "./stage.ts";

const UNIT = "mnemose-executor.service";

/** The guest borrows what an executor needs from this machine. */
export function serviceBinds() {
  const environment = dirname(dirname(realpathSync(which("ansible-playbook"))));
  return {
    "/usr/local/bin/mnemose": MNEMOSE,
    "/usr/local/bin/git": realpathSync(which("git")),
    "/opt/ansible": `${environment}/${globSync("lib/*/site-packages", { cwd: environment })[0]}`,
  };
}

const launcher = (name: string) =>
  `#!/usr/bin/python3\nimport sys\nsys.path.insert(0, "/opt/ansible")\nfrom ansible.cli.${name} import main\nmain()\n`;

export function service(stage: () => Stage) {
  test("the unit is sound, and runs an executor as a user of its own until it is stopped", async () => {
    const { guest, dev } = stage();
    const team = await stage().team("service", {
      "inventory/group_vars/all.yml": "ansible_connection: local\n",
    });
    await team.mnemose("init");
    await team.mnemose("apply", "--yes");
    const { issued } = await team.admin.newMember("in-the-guest", "executor");
    const isOnline = async () =>
      (await team.admin.api.ask("{ executors { nodes { online } } }")).executors.nodes;

    await guest.admit(Number(new URL(dev.apiUrl).port));
    await guest.run("useradd", "--system", "--create-home", "mnemose");
    cpSync(team.folder, guest.path("/srv/ops"), { recursive: true });
    await guest.run("chown", "--recursive", "mnemose", "/srv/ops");
    writeFiles(guest.path("/"), {
      "usr/local/bin/ansible-playbook": launcher("playbook"),
      "usr/local/bin/ansible-inventory": launcher("inventory"),
      "etc/mnemose/executor.env": `MNEMOSE_URL=${dev.apiUrl}\nMNEMOSE_TOKEN=${issued.token}\n`,
      [`etc/systemd/system/${UNIT}`]: await guest.run(
        "mnemose",
        "executor",
        "--repository",
        "/srv/ops",
        "--systemd-unit",
      ),
    });
    // It only warns of a setting that it does not know.
    expect(await guest.run("sh", "-c", `systemd-analyze verify ${UNIT} 2>&1`)).toBe("");

    await guest.run("systemctl", "enable", "--now", UNIT);
    await vi.waitFor(async () => {
      expect(await isOnline(), await guest.run("journalctl", "--unit", UNIT)).toEqual([{ online: true }]);
    }, PATIENTLY);
    const read = await team.reaches(await team.request("unit.status", { unit: UNIT }), "VERIFIED");
    expect(reportOf(read, "RUN").servers.web1.data).toMatchObject({ active: "active", enabled: "enabled" });
    expect(await guest.run("stat", "--format=%U %a", "/var/lib/mnemose-executor")).toBe("mnemose 700");

    await guest.run("systemctl", "stop", UNIT);
    expect(await guest.run("systemctl", "show", "--value", "--property=Result", UNIT)).toBe("success");
    expect(await isOnline()).toEqual([{ online: false }]);
  });
}
