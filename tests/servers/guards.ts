// What a request cannot do, what it must not show, and what happens when it goes wrong. The executor reads a folder.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { everythingIn } from "../support/files.ts";
import { MNEMOSE, scratch } from "../support/program.ts";
import { type Executor, operation, reportOf, type Team } from "../support/team.ts";
import { playbook, type Stage } from "./stage.ts";

const SEALED = "sealed-to-the-executor";
const VAULTED = "kept-in-ansible-vault";

const copy = (dest: string, content: string) => ({ copy: { dest, content } });
const note = (signature: string) =>
  playbook("note", [copy("/srv/note", `{{ text }} | {{ again }}${signature}`)], {
    vars: { again: "{{ text }}" },
  });

const FILES = {
  ...note(""),
  ...operation("note.write", {
    input: { properties: { text: { type: "string" } } },
    ansible: { playbook: "playbooks/note.yml", verify: "unchanged" },
  }),

  ...playbook(
    "keys",
    [
      copy("/srv/keys", "api={{ api_key }}\ndb={{ db_key }}\n"),
      { debug: { msg: "{{ api_key }}/{{ db_key }}" } },
    ],
    { vars_files: ["vault.yml"] },
  ),
  ...operation("keys.write", {
    ansible: { playbook: "playbooks/keys.yml", verify: "unchanged", secrets: { api_key: "api-key" } },
  }),
  "playbooks/vault.yml": `db_key: ${VAULTED}\n`,

  ...playbook("release", [copy("/srv/release", "broken")]),
  ...playbook("healthy", [{ name: "Ask the release", command: { argv: ["grep", "sound", "/srv/release"] } }]),
  ...playbook("undo", [copy("/srv/release", "sound")]),
  ...operation("shop.release", {
    ansible: {
      playbook: "playbooks/release.yml",
      verify: "playbooks/healthy.yml",
      rollback: "playbooks/undo.yml",
    },
  }),
};

export function guards(stage: () => Stage) {
  let team: Team;
  let executor: Executor;

  async function carryOut(operation: string, input: object, state: string) {
    const { id } = await team.held(operation, input);
    await team.approve(id);
    return team.reaches(id, state);
  }

  beforeAll(async () => {
    team = await stage().team("guards", FILES);
    const password = join(scratch(), "vault-password");
    writeFileSync(password, "known only on the executor's machine\n");
    await team.run("ansible-vault", ["encrypt", "--vault-password-file", password, "playbooks/vault.yml"]);
    await team.mnemose("init");
    await team.mnemose("apply", "--yes");
    executor = await team.startExecutor("from-a-folder", { env: { ANSIBLE_VAULT_PASSWORD_FILE: password } });
  });

  test("a template in an input is written as it was typed, and never run", async () => {
    const witness = join(executor.home, "ran");
    const text = `{{ lookup('pipe', 'id') }} {{ lookup('pipe', 'touch "$HOME/ran"') }} {% raw %}`;
    await carryOut("note.write", { text }, "VERIFIED");
    expect(stage().read("/srv/note")).toBe(`${text} | ${text}`);
    expect(existsSync(witness)).toBe(false);
  });

  test("an input cannot set Ansible's own variables", async () => {
    const input = JSON.stringify({ text: "", ansible_user: "root" });
    expect(await team.agent.refusal("run", "note.write", "--input", input)).toContain("ansible_user");
  });

  test.each(["all", "web1,gone", "web:spare", "web*", "--limit=all", "@hosts", "web:&spare"])(
    "the target %s cannot widen the servers, or match none",
    async (target) => {
      const refusal = await team.agent.refusal(
        "run",
        "note.write",
        `--target=${target}`,
        "--input",
        '{"text":""}',
      );
      expect(refusal).toMatch(/outside|matches no server|target/);
    },
  );

  test("a sealed and a vault secret reach the server, and are masked in the diff, the log and the record", async () => {
    await team.run(MNEMOSE, ["secret", "set", "api-key"], SEALED);
    const command = await carryOut("keys.write", {}, "VERIFIED");
    expect(stage().read("/srv/keys")).toBe(`api=${SEALED}\ndb=${VAULTED}\n`);
    expect(reportOf(command, "PREVIEW").servers.web1.tasks[0].diff).toContain("+api=***\n+db=***\n");
    expect(reportOf(command, "RUN").log).toContain("***/***");

    const file = join(scratch(), "record.jsonl");
    await team.admin.text("record", "export", file, "--evidence");
    const record = readFileSync(file, "utf8");
    expect(record).toContain("+api=");
    const places = {
      record,
      command: JSON.stringify(command),
      gateway: everythingIn(stage().dev.dataDir),
      executorOutput: executor.output.stdout + executor.output.stderr,
      executorFolder: everythingIn(executor.home),
    };
    const leaks = Object.entries(places).filter(
      ([, text]) => text.includes(SEALED) || text.includes(VAULTED),
    );
    expect(leaks.map(([place]) => place)).toEqual([]);
  });

  test("a run that fails its verification is rolled back", async () => {
    const command = await carryOut("shop.release", {}, "ROLLED_BACK");
    expect(command.failure).toContain('web1 failed at "Ask the release"');
    expect(reportOf(command, "ROLLBACK").servers.web1.changed).toBe(1);
    expect(stage().read("/srv/release")).toBe("sound");
  });

  test("a playbook that is edited after approval does not run, nor is it previewed until it is applied", async () => {
    const before = stage().read("/srv/note");
    const { id } = await team.held("note.write", { text: "approved" });
    await executor.stop();
    await team.approve(id);
    team.write(note(" and edited"));
    await executor.again();
    expect((await team.reaches(id, "REFUSED")).failure).toContain("mnemose apply");

    const unapplied = await team.reaches(await team.request("note.write", { text: "next" }), "REFUSED");
    expect(unapplied.failure).toContain("mnemose apply");
    expect(stage().read("/srv/note")).toBe(before);

    await team.mnemose("apply", "--yes");
    expect(JSON.stringify((await team.held("note.write", { text: "next" })).gate)).toContain(
      "next and edited",
    );
  });
}
