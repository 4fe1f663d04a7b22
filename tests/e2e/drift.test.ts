import { beforeAll, describe, expect, test } from "vitest";
import { type Cloud, CORE_PERMISSIONS, startCloud } from "../support/cloud.ts";
import { asRootOf, type Gateway } from "../support/gateway.ts";

const [AGENT, GATEWAY, RUNNER] = ["agent", "gateway", "command-runner"].map((role) => `mnemose-${role}-live`);

let cloud: Cloud;
let root: Gateway;

beforeAll(async () => {
  cloud = await startCloud();
  Object.assign(cloud.variables, await cloud.tokenWith(CORE_PERMISSIONS), { MNEMOSE_ENV: "live" });
});

describe("on an account without the install", () => {
  test("plan lists all that would be made, exits 2, and makes none of it", async () => {
    const { code, stdout, writes } = await cloud.run(["plan"]);
    expect([code, writes]).toEqual([2, []]);
    expect(stdout).toContain("+ create D1 database mnemose-live");
    expect(stdout).toMatch(/\+ create consumer of mnemose-events-live\n +batch_size: \d+\n/);
    expect(stdout).toMatch(/Plan: (\d+) changes \(\1 to create\)/);
  });

  test("resources of the same names are all refused, and taken only with --adopt", async () => {
    const { call, queue } = cloud.account;
    await call("POST", "queues", { queue_name: "mnemose-events-live" });
    await call("POST", "r2/buckets", { name: "mnemose-assets-live" });
    await cloud.account.deployByHand(AGENT, "export default { fetch() {} };");
    const theirs = await queue("mnemose-events-live");

    for (const command of [["plan"], ["install", "--yes"]]) {
      const stderr = await cloud.refusal(command);
      for (const address of ["queue mnemose-events-live", "R2 bucket mnemose-assets-live", `Worker ${AGENT}`])
        expect(stderr).toContain(`the ${address} exists, and this install did not make it`);
      expect(stderr).toContain("--adopt");
    }

    const adopted = await cloud.must(["install", "--yes", "--adopt"]);
    expect(adopted.stdout).toContain("= adopt  queue mnemose-events-live");
    expect((await queue("mnemose-events-live")).queue_id).toBe(theirs.queue_id);
    root = asRootOf(adopted);
  });
});

describe("on an install", () => {
  test("plan exits 0 while nothing has drifted", async () => {
    expect(await cloud.must(["plan"])).toMatchObject({
      stdout: expect.stringContaining("0 changes"),
      writes: [],
    });
  });

  test("plan shows each kind of drift field by field", async () => {
    const { call, queue } = cloud.account;
    const reconfigure = async (name: string, changes: object) => {
      const { queue_id, consumers } = await queue(name);
      await call("PUT", `queues/${queue_id}/consumers/${consumers[0].consumer_id}`, {
        ...consumers[0],
        ...changes,
      });
    };
    const { settings } = (await queue("mnemose-commands-live")).consumers[0];
    await reconfigure("mnemose-commands-live", {
      settings: { ...settings, batch_size: 99 },
      dead_letter_queue: undefined,
    });
    const { queue_id, consumers } = await queue("mnemose-commands-dlq-live");
    await call("DELETE", `queues/${queue_id}/consumers/${consumers[0].consumer_id}`);
    await call("DELETE", `queues/${queue_id}`);

    const kept = Object.keys((await cloud.account.live(GATEWAY)).bindings).filter(
      (name) => name !== "REPORTS",
    );
    const bindings = [
      ...kept.map((name) => ({ type: "inherit", name })),
      { type: "r2_bucket", name: "REPORTS", bucket_name: "mnemose-assets-live" },
      { type: "plain_text", name: "DEBUG", text: "1" },
    ];
    const form = new FormData();
    form.set("settings", JSON.stringify({ bindings }));
    await call("PATCH", `workers/scripts/${GATEWAY}/settings`, form);

    const agent = Object.keys((await cloud.account.live(AGENT)).bindings).map((name) => ({
      type: "inherit",
      name,
    }));
    await cloud.account.deployByHand(AGENT, "export default { fetch() {} };", agent);
    await call("POST", `workers/scripts/${RUNNER}/subdomain`, { enabled: true, previews_enabled: false });

    expect(await cloud.plan()).toEqual({
      "create queue mnemose-commands-dlq-live": expect.anything(),
      "create consumer mnemose-commands-dlq-live": expect.objectContaining({ worker: [null, RUNNER] }),
      "update consumer mnemose-commands-live": {
        batch_size: ["99", "1"],
        dead_letter_queue: ["none", "mnemose-commands-dlq-live"],
      },
      [`update worker ${GATEWAY}`]: expect.objectContaining({
        "binding.DEBUG": ["1", null],
        "binding.REPORTS": ["R2 bucket mnemose-assets-live", "R2 bucket mnemose-reports-live"],
      }),
      [`update worker ${AGENT}`]: expect.objectContaining({
        code: [expect.stringContaining("deployed by hand"), expect.stringMatching(/^[0-9a-f]+$/)],
      }),
      [`update worker ${RUNNER}`]: { workers_dev: ["true", "false"] },
    });
    expect((await cloud.run(["plan"])).stdout).toContain("batch_size: 99 → 1");
  });

  test("install shows the plan and asks, and with --yes repairs it all and keeps the data", async () => {
    const asked = await cloud.run(["install"]);
    expect(asked).toMatchObject({ code: 1, stdout: expect.stringContaining("Plan: 6 changes"), writes: [] });

    const database = await cloud.account.database("mnemose-live");
    expect((await cloud.must(["install", "--yes"])).report.changes).toBe(6);
    expect(await cloud.plan()).toEqual({});
    const { bindings } = await cloud.account.live(GATEWAY);
    expect([bindings.REPORTS.bucket_name, bindings.DEBUG]).toEqual(["mnemose-reports-live", undefined]);
    expect((await cloud.account.queue("mnemose-commands-dlq-live")).consumers).toHaveLength(1);
    expect((await cloud.account.database("mnemose-live")).uuid).toBe(database.uuid);
    await root.ping();
  });

  test("an agent that was deleted by hand is made again, and the gateway reaches it", async () => {
    const { call, live } = cloud.account;
    const gateway = (await live(GATEWAY)).bindings;
    const consoleUrl = gateway.MNEMOSE_CONSOLE_URL.text;
    const callAgent = async () => (await fetch(`${consoleUrl}/webhooks/grafana`, { method: "POST" })).status;
    await call("DELETE", `workers/scripts/${AGENT}?force=true`);
    expect(await cloud.plan()).toEqual({
      [`create worker ${AGENT}`]: expect.objectContaining({
        "binding.MNEMOSE_CONSOLE_URL": [null, consoleUrl],
      }),
      [`update worker ${GATEWAY}`]: { "binding.AGENT": [expect.stringContaining("gone"), `Worker ${AGENT}`] },
    });

    await cloud.must(["install", "--yes"]);
    expect(await cloud.plan()).toEqual({});
    expect(await callAgent()).toBe(401);
  });

  test("a data store that has vanished stops the install, which points to restore", async () => {
    const { call, database, namespace } = cloud.account;
    await call("DELETE", `d1/database/${(await database("mnemose-live")).uuid}`);
    await call("DELETE", `storage/kv/namespaces/${(await namespace("mnemose-sessions-live")).id}`);
    await call("DELETE", "r2/buckets/mnemose-assets-live");

    for (const command of [["plan"], ["install", "--yes"], ["install", "--yes", "--adopt"]]) {
      const stderr = await cloud.refusal(command);
      expect([...stderr.matchAll(/the (.*) has vanished/g)].map(([, address]) => address)).toEqual([
        "D1 database mnemose-live",
        "KV namespace mnemose-sessions-live",
        "R2 bucket mnemose-assets-live",
      ]);
      expect(stderr).toContain("mnemose restore");
    }
  });

  test("an empty store under the old name is not mistaken for the one that vanished", async () => {
    await cloud.account.call("POST", "d1/database", { name: "mnemose-live" });
    expect(await cloud.refusal(["install", "--yes"])).toContain("the D1 database mnemose-live exists");
  });
});
