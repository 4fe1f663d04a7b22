import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { clientAt } from "../support/client.ts";
import type { Dev } from "../support/dev.ts";
import type { Files } from "../support/files.ts";
import type { Guest } from "../support/guest.ts";
import { scratch } from "../support/program.ts";
import { newTeam } from "../support/team.ts";

export type Stage = Awaited<ReturnType<typeof stageOf>>;

const unit = (lines: string) => `[Service]\n${lines}\n`;

export const UNITS: Files = {
  "etc/shop.conf": "workers = 1\n",
  "etc/systemd/system/shop.service": unit(`ExecStart=sh -c 'cat /etc/shop.conf; exec sleep infinity'`),
  "etc/systemd/system/till@.service": unit(`ExecStart=sh -c 'echo "open {{ 6 * 7 }}"; exec sleep infinity'`),
  "etc/systemd/system/checkout.service": unit(
    "ExecStartPre=test ! -e /srv/checkout-is-broken\nExecStart=sleep infinity\n[Install]\nWantedBy=multi-user.target",
  ),
  "etc/systemd/system/broken.service": unit("Type=oneshot\nExecStart=false"),
  "etc/systemd/system/flaky.service": unit("ExecStart=sh -c 'sleep 3; exit 1'\nRestart=always"),
};

/** What the stories share. In the inventory, web1 is the guest, and gone is a port of it where nothing listens. */
export async function stageOf(dev: Dev, guest: Guest) {
  const sshConfig = join(scratch(), "ssh_config");
  const ports = { web1: guest.sshPort, gone: await guest.reach(9) };
  const hosts = Object.entries(ports).map(
    ([name, port]) => `Host ${name}\nHostName 127.0.0.1\nPort ${port}\n`,
  );
  writeFileSync(sshConfig, [readFileSync(guest.sshConfig), ...hosts].join(""));
  const connection = {
    "inventory/group_vars/all.yml": JSON.stringify({ ansible_ssh_common_args: `-F "${sshConfig}"` }),
  };
  const root = clientAt(dev.apiUrl, dev.token);

  return {
    dev,
    guest,
    team: async (tenant: string, files: Files = {}) =>
      newTeam(await root.newTenant(tenant), { ...connection, ...files }),
    /** A file of the guest, if it is there. */
    read: (path: string) =>
      existsSync(guest.path(path)) ? readFileSync(guest.path(path), "utf8") : undefined,
    /** Differs after each start of the unit. */
    invocation: (unit: string) => guest.run("systemctl", "show", "--value", "--property=InvocationID", unit),
  };
}

/** A playbook of one play on the web servers. JSON is YAML too. */
export function playbook(name: string, tasks: object[], play = {}): Files {
  const plays = [{ hosts: "web", gather_facts: false, become: true, tasks, ...play }];
  return { [`playbooks/${name}.yml`]: JSON.stringify(plays, null, 2) };
}
