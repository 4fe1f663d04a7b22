import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, vi } from "vitest";
import type { Client } from "./client.ts";
import { type Files, writeFiles } from "./files.ts";
import { CHECKOUT, MNEMOSE, mnemose, scratch, start, succeed } from "./program.ts";

export type Team = Awaited<ReturnType<typeof newTeam>>;
export type Executor = Awaited<ReturnType<Team["startExecutor"]>>;

export const PATIENTLY = { timeout: 120_000, interval: 250 };

const UNDER_WAY = ["REQUESTED", "APPROVED", "RUNNING", "VERIFYING"];
const COMMAND = `query ($id: ID!) { command(id: $id) {
  id state failure blockedBy
  gate { digest preview { forecast { changed unpredicted complete document } } }
  execution { servers executor noExecutorOnline log { text } }
  observations { nodes { phase document } }
} }`;

/** A declaration as a project's file. JSON is YAML too. */
export function operation(name: string, fields: object): Files {
  const declared = { apiVersion: "mnemose/v1", kind: "Operation", name, risk: "mutating", targets: ["web"] };
  return { [`operations/${name}.yaml`]: JSON.stringify({ ...declared, ...fields }) };
}

/** A tenant's admin and agent, with a copy of the Ansible repository in the fixtures and these files too. */
export async function newTeam(admin: Client, files: Files = {}) {
  const [folder, home] = [scratch(), scratch()];
  cpSync(join(CHECKOUT, "tests/fixtures/ansible"), folder, { recursive: true });
  writeFiles(folder, files);
  const agent = await admin.newMember("agent", "agent");
  const inFolder = { cwd: folder, env: { HOME: home, LANG: "C.UTF-8", ...admin.env } };

  const command = async (id: string) => (await admin.api.ask(COMMAND, { id })).command;

  /** Waits until the command has ended, or needs a person. */
  function settled(id: string) {
    return vi.waitFor(async () => {
      const found = await command(id);
      expect(UNDER_WAY).not.toContain(found.state);
      return found;
    }, PATIENTLY);
  }

  async function reaches(id: string, state: string) {
    const found = await settled(id);
    expect(found.state, found.failure).toBe(state);
    return found;
  }

  async function request(operation: string, input = {}, target = "web1"): Promise<string> {
    const mutation = "mutation ($input: RequestCommandInput!) { requestCommand(input: $input) { id } }";
    return (await agent.api.ask(mutation, { input: { operation, input, target } })).requestCommand.id;
  }

  /** Enrols under a token of its own. `again` starts the same executor after it has stopped. */
  async function startExecutor(name: string, { repository = folder, env = {} } = {}) {
    const [cwd, member] = [scratch(), await admin.newMember(name, "executor")];
    const args = ["executor", "--repository", repository, "--state-dir", join(cwd, "state")];
    const again = async () => {
      const program = start(MNEMOSE, args, { cwd, env: { ...member.env, ...env } });
      await program.said("stderr", /is online/);
      return program;
    };
    return { ...(await again()), again, home: cwd };
  }

  return {
    admin,
    agent,
    folder,
    command,
    settled,
    reaches,
    request,
    startExecutor,
    write: (files: Files) => writeFiles(folder, files),
    /** Runs `mnemose` in the repository as the admin. It has to succeed. */
    mnemose: (...args: string[]) => succeed(MNEMOSE, args, inFolder),
    attempt: (...args: string[]) => mnemose(args, inFolder),
    run: (program: string, args: string[], input?: string) => succeed(program, args, { ...inFolder, input }),
    approve: (id: string) => admin.json("approve", id, "--yes"),
    /** Requests a change, and gives it once it waits for a person. */
    held: async (...what: Parameters<typeof request>) => reaches(await request(...what), "AWAITING_APPROVAL"),
  };
}

/** What the executor reported of one phase of a command. */
export function reportOf(command, phase: string) {
  return command.observations.nodes.find((node) => node.phase === phase).document.report;
}
