// Runs that are cut short, and executors that compete.

import { beforeAll, expect, test, vi } from "vitest";
import { commandLine, descendants } from "../support/processes.ts";
import { type Executor, operation, PATIENTLY, type Team } from "../support/team.ts";
import { playbook, type Stage } from "./stage.ts";

const FILES = {
  // It adds a line each time it runs, then waits for as long as the guest has a file that says so.
  ...playbook("tally", [
    { name: "Count this run", shell: "echo run >> /srv/{{ mnemose_command }}" },
    { name: "Linger", wait_for: { path: "/srv/linger", state: "absent" } },
  ]),
  ...playbook("counted", [{ command: { argv: ["test", "-s", "/srv/{{ mnemose_command }}"] } }]),
  ...operation("tally", { ansible: { playbook: "playbooks/tally.yml", verify: "playbooks/counted.yml" } }),
};

export function crashes(stage: () => Stage) {
  let team: Team;
  let executor: Executor;
  let interrupted: string;

  const tally = (id: string) => stage().read(`/srv/${id}`);

  /** Has a playbook start and linger, and gives the processes that run it. */
  async function lingering() {
    await stage().guest.run("touch", "/srv/linger");
    const { id } = await team.held("tally");
    await team.approve(id);
    await vi.waitFor(async () => {
      const { execution } = await team.command(id);
      expect(execution).toMatchObject({
        executor: "first",
        log: { text: expect.stringContaining("Linger") },
      });
    }, PATIENTLY);
    const processes = descendants(executor.child.pid);
    expect(processes.map(commandLine).join()).toContain("ansible-playbook");
    return { id, processes };
  }

  const allEnd = (processes: number[]) =>
    vi.waitFor(() => expect(processes.map(commandLine).filter(Boolean)).toEqual([]), PATIENTLY);

  beforeAll(async () => {
    team = await stage().team("crashes", FILES);
    await team.mnemose("init");
    await team.mnemose("apply", "--yes");
    executor = await team.startExecutor("first");
  });

  test("kill -9 of the executor ends Ansible too, and leaves the command INTERRUPTED", async () => {
    const { id, processes } = await lingering();
    interrupted = id;
    await executor.stop("SIGKILL");
    await allEnd(processes);
    await vi.waitFor(
      async () => {
        await stage().dev.account.call("POST", "/local/crons/mnemose-agent-dev");
        expect((await team.command(id)).state).toBe("INTERRUPTED");
      },
      { ...PATIENTLY, interval: 3000 },
    );
  });

  test("it is not run again, and holds its server until a person resolves it", async () => {
    await stage().guest.run("rm", "/srv/linger");
    Object.assign(executor, await executor.again());
    const { id } = await team.held("tally");
    await team.approve(id);
    expect(await team.command(id)).toMatchObject({ state: "APPROVED", blockedBy: interrupted });

    await team.admin.json("resolve", interrupted, "--yes", "--reason", "It had counted once");
    await team.reaches(id, "VERIFIED");
    expect([(await team.command(interrupted)).state, tally(interrupted)]).toEqual(["INTERRUPTED", "run\n"]);
  });

  test("cancel ends a running playbook with all its processes", async () => {
    const { id, processes } = await lingering();
    await team.admin.json("cancel", id);
    expect((await team.reaches(id, "INTERRUPTED")).failure).toContain("cancelled it while it ran");
    await allEnd(processes);
    await team.admin.json("resolve", id, "--yes", "--reason", "Stopped on purpose");
  });

  test("of two executors that wait for one job, one runs it, once", async () => {
    await stage().guest.run("rm", "/srv/linger");
    await team.startExecutor("second");
    const { id } = await team.held("tally");
    await team.approve(id);
    const { observations } = await team.reaches(id, "VERIFIED");
    expect(observations.nodes.map(({ phase }) => phase)).toEqual(["PREVIEW", "RUN", "VERIFY"]);
    expect(tally(id)).toBe("run\n");
    expect((await team.admin.json("servers")).executors).toMatchObject([
      { name: "first", online: true },
      { name: "second", online: true },
    ]);
  });
}
