// What the executor costs: the delay before Ansible starts, and what it uses while it has nothing to do.

import { statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { beforeAll, expect, test, vi } from "vitest";
import { which } from "../../scripts/bootstrap/programs.js";
import { clientAt } from "../support/client.ts";
import { writeFiles } from "../support/files.ts";
import { descendants } from "../support/processes.ts";
import { scratch, succeed } from "../support/program.ts";
import { type Executor, newTeam, operation, PATIENTLY, type Team } from "../support/team.ts";
import { tap } from "../support/wiretap.ts";
import { installMetered } from "./cost/meter.ts";
import { total } from "./cost/usage.ts";
import { figure } from "./figures.ts";

const APPROVALS = 7;
const WAIT_MS = 10_000;
const IDLE_REQUESTS = 4;
const DAY_MS = 24 * 60 * 60 * 1000;

const shims = scratch();
const arrivals: number[] = [];
let install: Awaited<ReturnType<typeof installMetered>>;
let team: Team;
let executor: Executor;

beforeAll(async () => {
  install = await installMetered();

  const touch = [{ copy: { dest: join(scratch(), "{{ mnemose_command }}"), content: "" } }];
  team = await newTeam(clientAt(install.apiUrl, install.rootToken), {
    "inventory/group_vars/all.yml":
      "ansible_connection: local\nansible_python_interpreter: '{{ ansible_playbook_python }}'\n",
    "playbooks/touch.yml": JSON.stringify([{ hosts: "web", gather_facts: false, tasks: touch }]),
    ...operation("touch", { ansible: { playbook: "playbooks/touch.yml", verify: "unchanged" } }),
  });
  await team.mnemose("init");
  await team.mnemose("apply", "--yes");

  // The time at which this file is written is the time at which Ansible was started.
  writeFiles(shims, {
    "ansible-playbook": `#!/bin/sh\ncase " $* " in *" --check "*) ;; *) : > "\${0%/*}/started" ;; esac\nexec "${which("ansible-playbook")}" "$@"\n`,
  });
  const wire = await tap(install.apiUrl, () => void arrivals.push(Date.now()));
  const env = { PATH: `${shims}:${process.env.PATH}`, MNEMOSE_URL: new URL(wire.address).origin };
  executor = await team.startExecutor("measured", { env });
  return wire.close;
});

test("from an approval to the start of ansible-playbook", async () => {
  const delays: number[] = [];
  for (let turn = 0; turn < APPROVALS; turn++) {
    const { id, gate } = await team.held("touch");
    // So that the approvals fall all over an executor's wait, whose looks for work grow further apart.
    await setTimeout((turn * WAIT_MS) / APPROVALS);
    const approved = Date.now();
    await team.admin.api.ask(`mutation { approveCommand(id: "${id}", digest: "${gate.digest}") { id } }`);
    await team.reaches(id, "VERIFIED");
    delays.push((statSync(join(shims, "started")).mtimeMs - approved) / 1000);
  }
  delays.sort((a, b) => a - b);
  expect(delays[0]).toBeGreaterThan(0);
  figure("approval to Ansible, median", { value: delays[APPROVALS >> 1], limit: 2, unit: "s" });
  figure("approval to Ansible, worst", { value: delays.at(-1), limit: 2, unit: "s" });
});

test("an executor that has worked, and is now idle", async () => {
  // The window runs from one reply to another, so it holds whole requests, and nothing of the work before.
  const from = arrivals.length + 1;
  await vi.waitFor(() => expect(arrivals.length).toBeGreaterThan(from + IDLE_REQUESTS), PATIENTLY);
  const [first, last] = [arrivals[from], arrivals[from + IDLE_REQUESTS]];
  const daily = (count: number) => (count * DAY_MS) / (last - first);
  const requests = () =>
    install
      .invocations()
      .filter(({ cause, began }) => cause === "/executor" && first <= began && began < last);
  await vi.waitFor(() => expect(requests()).toHaveLength(IDLE_REQUESTS), PATIENTLY);
  const rows = total(requests(), "rowsRead");
  expect(rows, "each request reads at least its token").toBeGreaterThan(0);

  const processes = [executor.child.pid, ...descendants(executor.child.pid)];
  const sizes = await succeed("ps", ["-o", "rss=", "-p", processes.join()], { cwd: shims });
  const kibibytes = sizes.match(/\d+/g).reduce((sum, size) => sum + +size, 0);
  figure("idle executor, memory", { value: (kibibytes * 1024) / 1e6, limit: 30, unit: "MB" });
  figure("idle executor, requests", { value: daily(IDLE_REQUESTS), limit: 100_000 / 10, unit: "a day" });
  figure("idle executor, D1 rows read", {
    value: daily(rows),
    limit: 5_000_000 / 10,
    unit: "a day",
  });
});
