// The gate, through the command line. Each test has a dial of its own, so none waits for another's lock.

import { beforeAll, describe, expect, test } from "vitest";
import { type Client, clientAt } from "../support/client.ts";
import { type Dev, startInstalledDev } from "../support/dev.ts";
import { type Dials, dialCatalog, startDials } from "../support/dials.ts";

const DIALS = "plain asked wrecked unwanted tried crowded moved lied undone stuck slow keyed".split(" ");

let dev: Dev;
let dials: Dials;
let root: Client;
let agent: Client;

const run = (operation: string, dial: string, input: object) => {
  return ["run", operation, "--target", dial, "--input", JSON.stringify(input)];
};
const request = async (operation: string, dial: string, input: object, by = agent): Promise<string> =>
  (await by.json(...run(operation, dial, input))).id;
const stateOf = async (id: string) => (await root.api.command(id)).state;

/** Approves, waits, and gives the exit code beside the command. */
async function approve(id: string, by = root) {
  const { code, stdout, stderr } = await by.attempt("approve", id, "--yes", "--wait", "--json");
  expect(stdout, stderr).not.toBe("");
  return { code, ...JSON.parse(stdout) };
}

beforeAll(async () => {
  [dev, dials] = await Promise.all([startInstalledDev(), startDials()]);
  root = clientAt(dev.apiUrl, dev.token);
  agent = await root.newMember("bot", "agent");
  await root.api.apply(dialCatalog(dials, DIALS));
});

describe("a request", () => {
  test("to read runs at once, and shows its answer", async () => {
    const shown = await agent.text("run", "dial.read", "--target", "plain", "--wait");
    expect(shown).toMatch(/^VERIFIED dial\.read .*"value": 0/s);
  });

  test("for a change waits for a person, who sees what it will do", async () => {
    const asking = [...run("dial.set", "plain", { value: 3 }), "--reason", "too\nlow\u001b[2J"];
    const ask = () => agent.text(...asking, "--idempotency-key", "plain-3");
    // `run` follows a command for only a few seconds.
    await expect.poll(ask).toMatch(/^AWAITING_APPROVAL/);
    const [, id] = (await ask()).match(/^AWAITING_APPROVAL .*mnemose approve (\S+)\n$/s);
    expect(await agent.refusal("approve", id, "--yes")).toContain("only an admin or an operator");
    expect(await root.refusal("approve", id)).toContain("pass --yes");
    expect(dials.changes("plain")).toEqual([]);

    const { code, stdout, stderr } = await root.attempt("approve", id, "--yes", "--wait");
    expect([code, stdout, dials.changes("plain")]).toEqual([0, `VERIFIED dial.set ${id}\n`, [3]]);
    for (const part of ['agent "bot"', '"too\\nlow\\u{1b}[2J"', "- value: 0\n", "+ value: 3\n", "never run"])
      expect(stderr).toContain(part);
    expect(await root.refusal("approve", id, "--yes")).toContain("is VERIFIED");
    expect(await agent.text("show", id)).toMatch(/Approved by +admin.*the run: PUT.*the verification: GET/s);
  });

  test("as a dry run shows its preview, and can never be approved", async () => {
    const shown = await agent.text(...run("dial.set", "tried", { value: 1 }), "--dry-run");
    const [, id] = shown.match(/^PREVIEWED dial\.set (\S+)\n.*- value: 0\n +\+ value: 1\n/s);
    expect(await root.refusal("approve", id, "--yes")).toContain("is PREVIEWED");
    expect(dials.changes("tried")).toEqual([]);
  });

  test("with a known idempotency key is the same command", async () => {
    const keyed = (value: number) => [...run("dial.set", "keyed", { value }), "--idempotency-key", "k"];
    const { id } = await agent.json(...keyed(1));
    await approve(id);
    expect(await agent.json(...keyed(1))).toMatchObject({ id, state: "VERIFIED" });
    expect(await agent.refusal(...keyed(2))).toContain("whose request differs");
    expect(dials.changes("keyed")).toEqual([1]);
  });

  test("that is rejected or cancelled never runs, and fails whoever waits for it", async () => {
    for (const [by, decision, state] of [
      [root, "reject", "REJECTED"],
      [agent, "cancel", "CANCELLED"],
    ] as const) {
      const again = [...run("dial.set", "unwanted", { value: 1 }), "--idempotency-key", decision];
      const { id } = await agent.json(...again);
      const waiting = agent.attempt(...again, "--wait");
      expect(await by.json(decision, id, "--reason", "no")).toMatchObject({ id, state });
      expect(await waiting).toMatchObject({ code: 1, stdout: expect.stringContaining(state) });
    }
    expect(dials.changes("unwanted")).toEqual([]);
  });

  test("for flag.set sets a flag once approved, but not in a frozen tenant", async () => {
    const flagSet = ["run", "flag.set", "--input", '{"key":"beta","enabled":true}'];
    const beta = async () => (await root.json("flag", "list")).find(({ key }) => key === "beta")?.enabled;
    const { id } = await agent.json(...flagSet);
    await root.json("freeze");
    const refusal = await root.refusal("approve", id, "--yes");
    await root.json("unfreeze");
    expect([refusal, await beta()]).toEqual([expect.stringContaining("frozen"), undefined]);
    expect(await approve(id)).toMatchObject({ code: 0, state: "VERIFIED", target: "flag:beta" });
    expect(await beta()).toBe(true);
  });
});

describe("an approval", () => {
  test("on a terminal takes a yes", async () => {
    const id = await request("dial.set", "asked", { value: 1 });
    expect((await root.answering("[y/N]", "n", "approve", id)).code).toBe(1);
    expect(await stateOf(id)).toBe("AWAITING_APPROVAL");
    expect((await root.answering("[y/N]", "y", "approve", id, "--wait")).code).toBe(0);
    expect(dials.changes("asked")).toEqual([1]);
  });

  test("of a destructive command takes its target's id, which --yes does not stand in for", async () => {
    const id = await request("dial.wreck", "wrecked", { value: 1 });
    const screen = await root.refusal("approve", id, "--yes");
    expect(screen).toMatch(/DESTRUCTIVE.*None: .*PUT http.*\/dials\/wrecked\n.*pass --confirm/s);
    expect(await root.refusal("approve", id, "--confirm", "plain")).toContain("nothing was approved");
    expect((await root.answering("approve it:", "yes", "approve", id, "--yes")).code).toBe(1);
    expect(await stateOf(id)).toBe("AWAITING_APPROVAL");

    expect((await root.answering("approve it:", "wrecked", "approve", id, "--wait")).code).toBe(0);
    const next = await request("dial.wreck", "wrecked", { value: 2 });
    await root.json("approve", next, "--confirm", "wrecked", "--wait");
    expect(dials.changes("wrecked")).toEqual([1, 2]);
  });

  test("is void once what its preview showed has changed", async () => {
    const id = await request("dial.set", "moved", { value: 1 });
    await expect.poll(() => stateOf(id)).toBe("AWAITING_APPROVAL");
    dials.values.set("moved", 7);
    expect(await approve(id)).toMatchObject({ code: 1, state: "REFUSED" });
    expect(dials.changes("moved")).toEqual([]);
  });

  test("given by 20 people at once buys one run", async () => {
    const people: Client[] = [];
    for (let index = 0; index < 20; index++) people.push(await root.newMember(`op-${index}`, "operator"));
    const id = await request("dial.wreck", "crowded", { value: 1 });
    await expect.poll(() => stateOf(id)).toBe("AWAITING_APPROVAL");
    const { digest } = (await root.json("show", id)).gate;
    const mutation = `mutation ($id: ID!, $digest: String!) {
      approveCommand(id: $id, digest: $digest, typedTarget: "crowded") { id }
    }`;

    const answers = await Promise.all(people.map(({ api }) => api.send(mutation, { id, digest })));
    const codes = answers.map(({ errors }) => errors?.[0].extensions.code ?? "APPROVED").sort();
    expect(codes).toEqual(["APPROVED", ...Array(19).fill("CONFLICT")]);
    await root.api.verified(id);
    expect([(await root.json("show", id)).gate.approvals.length, dials.changes("crowded")]).toEqual([1, [1]]);
  });
});

describe("a run", () => {
  test.each([
    ["dial.set", "lied", "FAILED", [5]],
    ["dial.set-or-undo", "undone", "ROLLED_BACK", [5, 0]],
  ])("of %s that exits well and fails to verify is no success", async (operation, dial, state, changes) => {
    const id = await request(operation, dial, { value: 5, manner: "lying" });
    const failure = "the verification failed: /value is 0, not 5";
    expect(await approve(id)).toMatchObject({ code: 1, state, failure });
    expect(dials.changes(dial)).toEqual(changes);
    expect(await root.text("show", id)).not.toContain("VERIFIED");
  });

  test("that times out is INTERRUPTED, and holds its target until a person resolves it", async () => {
    const id = await request("dial.set-quickly", "stuck", { value: 1, manner: "silent" });
    const failure = expect.stringContaining("the time limit passed");
    expect(await approve(id)).toMatchObject({ code: 1, state: "INTERRUPTED", failure });

    const next = await request("dial.set", "stuck", { value: 2 });
    await root.json("approve", next, "--yes");
    await root.api.ping();
    expect(await root.json("show", next)).toMatchObject({ state: "APPROVED", blockedBy: id });
    expect(await agent.refusal("resolve", id)).toContain("may not");
    expect(dials.changes("stuck")).toEqual([1]);

    const resolved = await root.json("resolve", id, "--reason", "it is 1");
    expect(resolved).toMatchObject({ state: "INTERRUPTED", resolution: { reason: "it is 1" } });
    await root.api.verified(next);
    expect(dials.changes("stuck")).toEqual([1, 2]);
  });

  test("that is slow holds up no other", async () => {
    const id = await request("dial.set", "slow", { value: 1, manner: "silent" });
    await root.json("approve", id, "--yes");
    await expect.poll(() => dials.changes("slow")).toEqual([1]);
    await root.api.ping();
    expect(await stateOf(id)).toBe("RUNNING");
    dials.sendWithheldReplies();
    await root.api.verified(id);
  });
});

describe("in a tenant with a policy", () => {
  let admin: Client;
  let bot: Client;

  beforeAll(async () => {
    admin = await root.newTenant("acme");
    bot = await admin.newMember("bot", "agent");
    const autonomy = { verifiedRuns: 2, perHour: 10, input: { additionalProperties: true } };
    const policy = { name: "routine", operation: "dial.set", environment: "staging", autonomy };
    await admin.api.apply(dialCatalog(dials, ["earned", "other"], [policy]));
  });

  async function held(dial: string, value: number) {
    const id = await request("dial.set", dial, { value }, bot);
    await expect.poll(async () => (await bot.api.command(id)).state).toBe("AWAITING_APPROVAL");
    return { id, because: (await bot.json("show", id)).gate.heldBecause };
  }

  test("autonomy is earned, suspended by one failure, and restored by an approved run", async () => {
    const history = [];
    for (const value of [1, 2]) history.unshift((await approve((await held("earned", value)).id, admin)).id);
    const unattended = await bot.json(...run("dial.set", "earned", { value: 3 }), "--wait");
    expect(unattended.gate).toMatchObject({ approvals: [], licence: { policy: "routine", history } });
    expect((await held("other", 1)).because).toContain("no person has approved");

    const failed = await bot.attempt(...run("dial.set", "earned", { value: 4, manner: "lying" }), "--wait");
    expect(failed).toMatchObject({ code: 1, stdout: expect.stringMatching(/^FAILED/) });
    const suspended = await held("earned", 5);
    expect(suspended.because).toMatch(/suspended, because command .* ended FAILED/);
    const { stderr } = await admin.attempt("approve", suspended.id, "--yes", "--wait");
    expect(stderr).toMatch(/3 runs verified \(1 unattended\), 1 not verified\n +autonomy is suspended/);

    await bot.json(...run("dial.set", "earned", { value: 6 }), "--wait");
    expect(dials.changes("earned")).toEqual([1, 2, 3, 4, 5, 6]);
  });

  test("those commands are found by operation, target, actor, state and time", async () => {
    await admin.json("run", "system.ping", "--wait");
    const all = await admin.json("list");
    const found = async (...filter: string[]) =>
      (await admin.json("list", ...filter)).map(({ id }) => all.findIndex((command) => command.id === id));
    const { name } = all[0].requestedBy;

    expect(all).toHaveLength(8);
    expect(await found("--operation", "system.ping")).toEqual([0]);
    expect(await found("--target", "other")).toEqual([4]);
    expect(await found("--actor", name)).toEqual([0, 2, 6, 7]);
    expect(await found("--state", "failed,awaiting-approval", "--actor", "bot")).toEqual([3, 4]);
    expect(await found("--since", all[5].requestedAt, "--until", all[3].requestedAt)).toEqual([4, 5]);
    expect(await found("--since", "1h", "--limit", "2")).toEqual([0, 1]);
    expect(await admin.text("list", "--state", "FAILED")).toMatch(/\n\S+ +FAILED +dial\.set +earned +bot /);
  });
});
