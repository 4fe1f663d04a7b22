import { expect, vi } from "vitest";
import type { Client } from "../support/client.ts";
import { MNEMOSE, scratch, start, succeed } from "../support/program.ts";
import type { Pair } from "./pair.ts";
import { repositoryAt } from "./repository.ts";
import { visitorOf } from "./visitor.ts";

export type Stage = Awaited<ReturnType<typeof stageOf>>;

export const TOKEN = "open sesame $HOME {{ 6 * 7 }} 100%";

const KNOCK = `import socket, sys
socket.setdefaulttimeout(1)
print([port for port in map(int, sys.argv[2:]) if socket.socket().connect_ex((sys.argv[1], port)) == 0])`;

const UNDER_WAY = ["REQUESTED", "APPROVED", "RUNNING", "VERIFYING"];
const PATIENTLY = { timeout: 500_000, interval: 1000 };
const STATE = "query ($id: ID!) { command(id: $id) { state } }";
const COMMAND = `query ($id: ID!) { command(id: $id) {
  id state failure
  gate { preview { before after forecast { changed complete } } }
  observations { nodes { phase document } }
} }`;
const DEPLOYMENT = `{
  deployment(name: "shop") {
    stage releases text branch retainedUntil
    instances { server standing release differences modules { name version } }
  }
  backups(deployment: "shop") { nodes { id state copy sha256 tables rows } }
}`;

/** Splits a command line as the guide has it, with single quotes around a whole word. */
const wordsOf = (line: string) =>
  [...line.matchAll(/'([^']*)'|\S+/g)].map(([word, quoted]) => quoted ?? word);

/** What the stories share: an admin at work in the project's folder, and ways to see what really happened. */
export async function stageOf(pair: Pair, admin: Client, folder: string) {
  const inProject = { cwd: folder, env: { HOME: scratch(), LANG: "C.UTF-8", ...admin.env } };
  const mnemose = (line: string, input?: string) => succeed(MNEMOSE, wordsOf(line), { ...inProject, input });
  const attempt = (line: string) => start(MNEMOSE, wordsOf(line), inProject).ended;
  const json = async (line: string) => JSON.parse(await mnemose(`${line} --json`));
  const visitor = await visitorOf(pair);

  async function reaches(id: string, state: string) {
    await vi.waitFor(
      async () => expect(UNDER_WAY).not.toContain((await admin.api.ask(STATE, { id })).command.state),
      PATIENTLY,
    );
    const { command } = await admin.api.ask(COMMAND, { id });
    expect(command.state, command.failure).toBe(state);
    return command;
  }

  /** Requests a change, and gives it once it waits for a person. */
  const held = async (line: string) => reaches((await json(line)).id, "AWAITING_APPROVAL");

  async function approve(id: string, { consent = "--yes", outcome = "VERIFIED" } = {}) {
    const { code, stderr } = await attempt(`approve ${id} ${consent} --wait`);
    const { command } = await admin.api.ask(COMMAND, { id });
    expect([command.state, code === 0], stderr).toEqual([outcome, outcome === "VERIFIED"]);
    return command;
  }

  return {
    ...pair,
    ...visitor,
    admin,
    project: repositoryAt(folder),
    mnemose,
    json,
    reaches,
    held,
    approve,
    /** Requests a change and approves it. It has to verify. */
    async perform(line: string) {
      const [consent] = line.match(/--confirm \S+/) ?? [];
      return approve((await held(line)).id, { consent });
    },
    /** Runs a command that has to fail, and gives what it said. */
    async refusal(line: string) {
      const { code, stderr } = await attempt(line);
      expect(code, stderr).toBeGreaterThan(0);
      return stderr.replaceAll(/\s+/g, " ");
    },
    /** What the gateway holds of the shop. Its newest backup is the first. */
    async shop() {
      const { deployment, backups } = await admin.api.ask(DEPLOYMENT);
      return { ...deployment, backups: backups.nodes };
    },
    async post(note: string) {
      expect((await visitor.visit({ path: "/notes", body: note, token: TOKEN })).status).toBe(201);
    },
    async sql(query: string, database = "shop") {
      const psql = ["psql", "--no-align", "--tuples-only", "--dbname", database, "--command", query];
      return (await pair.web1.run("runuser", "--user", "postgres", "--", ...psql))
        .split("\n")
        .filter(Boolean);
    },
    /** Those of a server's ports that accept a connection from somewhere else on the network. */
    async openPorts(from: "web1" | "web2" | "outsider", address: string, ports: number[]) {
      const argv = ["python3", "-c", KNOCK, address, ...ports.map(String)];
      const knocking =
        from === "outsider"
          ? succeed("nsenter", pair.lan.enter(...argv), inProject)
          : pair[from].run(...argv);
      return JSON.parse(await knocking);
    },
    /** What a program says on web1, and on web2. */
    onBoth: (...argv: string[]) => Promise.all([pair.web1, pair.web2].map((guest) => guest.run(...argv))),
  };
}
