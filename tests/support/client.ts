import { expect } from "vitest";
import { gatewayAt } from "./gateway.ts";
import { mnemose, mnemoseInTerminal, scratch } from "./program.ts";

export type Client = ReturnType<typeof clientAt>;

/** The client commands of `mnemose`, run by the holder of one token. */
export function clientAt(origin: string, token: string) {
  const options = { cwd: scratch(), env: { MNEMOSE_URL: origin, MNEMOSE_TOKEN: token } };

  /** Runs a command that has to succeed, and gives its standard output. */
  async function text(...args: string[]) {
    const { code, stdout, stderr } = await mnemose(args, options);
    expect(code, stderr).toBe(0);
    return stdout;
  }

  const json = async (...args: string[]) => JSON.parse(await text(...args, "--json"));

  return {
    api: gatewayAt(origin, token),
    /** The variables that make any `mnemose` command act as this holder. */
    env: options.env,
    text,
    json,
    /** Runs a command whose exit code is in question. */
    attempt: (...args: string[]) => mnemose(args, options),
    /** Runs a command on a terminal, and types the answer once the screen shows the question. */
    answering: (question: string, answer: string, ...args: string[]) =>
      mnemoseInTerminal(args, { ...options, env: { ...options.env, TYPE_AFTER: question }, input: answer }),
    /** Runs a command that has to fail, and gives what it said. */
    async refusal(...args: string[]) {
      const { code, stdout, stderr } = await mnemose([...args, "--json"], options);
      expect({ code, stdout }, stderr).toEqual({ code: 1, stdout: "" });
      return stderr;
    },
    /** Makes a tenant, and gives its admin. */
    async newTenant(slug: string) {
      await json("tenant", "create", slug);
      return clientAt(origin, (await json("tenant", "appoint", slug)).token);
    },
    /** Makes a member who holds a token. */
    async newMember(name: string, role: string) {
      const issued = await json("token", "create", "--name", name, "--role", role);
      return { ...clientAt(origin, issued.token), issued };
    },
  };
}
