import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { type Dev, graphql, startDev } from "../support/dev.ts";
import { freePort, mnemose, occupyPort, readJson, scratch } from "../support/program.ts";

let dev: Dev;
let port: number;

beforeAll(async () => {
  port = await freePort();
  dev = await startDev({ port });
});

const restart = async () => (dev = await startDev({ cwd: dev.cwd, port }));
const ping = async (...flags) =>
  JSON.parse((await dev.mnemose(["run", "system.ping", "--json", ...flags])).stdout);
const read = async (id) =>
  (
    await dev.graphql("query($id: ID!) { command(id: $id) { state events { nodes { deliveredAt } } } }", {
      id,
    })
  ).data.command;

function processes() {
  const lines = execFileSync("ps", ["-A", "-o", "pid=,ppid=,pgid=,stat=,comm="], { encoding: "utf8" })
    .trim()
    .split("\n");
  const all = lines.map((line) => line.trim().split(/\s+/));
  return all
    .filter(([, , , state]) => !state.startsWith("Z"))
    .map(([pid, parent, group, , name]) => ({ pid: +pid, parent: +parent, group: +group, name }));
}

/** The harness leads a process group, which holds every process that it starts. */
function harness() {
  const { pid } = processes().find(({ parent }) => parent === dev.child.pid);
  const members = () => processes().filter(({ group }) => group === pid);
  expect(
    members()
      .map(({ name }) => name)
      .join(),
  ).toContain("workerd");
  return { pid, members };
}

test("a busy port is refused before anything is written", async () => {
  const cwd = scratch();
  const busy = await occupyPort();
  const { code, stderr } = await mnemose(["dev", "--port", String(busy.port)], { cwd });
  await busy.release();
  expect([code, stderr]).toEqual([1, expect.stringMatching(new RegExp(`port ${busy.port}.*--port`, "s"))]);
  expect(readdirSync(cwd)).toEqual([]);
});

test("a data folder that holds someone's own files is left as it is", async () => {
  const cwd = scratch();
  writeFileSync(`${cwd}/dev.json`, "mine");
  const { code, stderr } = await mnemose(["dev", "--port", "0", "--data-dir", "."], { cwd });
  expect([code, stderr]).toEqual([1, expect.stringContaining("a dev.json that is not Mnemose's")]);
  expect(readdirSync(cwd)).toEqual(["dev.json"]);
});

test("a second dev on one data folder is refused, and the first carries on", async () => {
  const { code, stderr } = await mnemose(["dev", "--port", String(port)], { cwd: dev.cwd });
  expect([code, stderr]).toEqual([
    1,
    expect.stringContaining("another `mnemose dev` is using the data folder"),
  ]);
  expect(readJson(dev.dataDir, "dev.json").token).toBe(dev.token);
  expect((await ping("--wait")).state).toBe("VERIFIED");
});

test.each([
  ["SIGTERM", () => dev.stop()],
  ["kill -9 of mnemose", () => dev.stop("SIGKILL")],
  ["kill -9 of the harness", (pid) => process.kill(pid, "SIGKILL")],
  ["kill -9 of both", (pid) => process.kill(pid, "SIGKILL") && dev.stop("SIGKILL")],
])("after %s, no process is left and the data is whole", async (_, end) => {
  const { id } = await ping("--wait");
  const { token } = dev;
  const { pid, members } = harness();
  await end(pid);
  await dev.ended;
  await restart();

  expect(members()).toEqual([]);
  expect(dev.token).toBe(token);
  expect(readJson(dev.dataDir, "install-report.json")).toMatchObject({ status: "pass", changes: 0 });
  expect((await read(id)).state).toBe("VERIFIED");
});

test("the cron re-sends a command and an event that a restart lost", async () => {
  await dev.account.pause("mnemose-events-dev", true);
  const finished = await ping("--wait");
  await dev.account.pause("mnemose-commands-dev", true);
  const waiting = await ping();
  process.kill(harness().pid, "SIGKILL");
  await dev.ended;
  await restart();

  // Only the wait for them to count as stalled is cut short. The cron fires by itself.
  await dev.account.sql(
    "dev",
    "UPDATE commands SET due_at = 0 WHERE due_at; UPDATE events SET due_at = 0 WHERE due_at",
  );
  for (const { id } of [waiting, finished]) {
    await expect
      .poll(() => read(id), { timeout: 90_000, interval: 500 })
      .toEqual({ state: "VERIFIED", events: { nodes: [{ deliveredAt: expect.any(String) }] } });
  }
});

test.each(["commands", "commands-dlq", "events-dlq"])("a bad message on %s is recorded", async (name) => {
  const { queue_id } = await dev.account.queue(`mnemose-${name}-dev`);
  await dev.account.call("POST", `queues/${queue_id}/messages`, { body: "not ours", content_type: "text" });
  const recorded = () =>
    dev.account.sql("dev", "SELECT 1 FROM dead_letters WHERE queue = ?", [`mnemose-${name}-dev`]);
  await expect.poll(recorded).toHaveLength(1);
});

test("a revoked root token stays revoked, and dev.json gets another", async () => {
  const revoked = dev.token;
  await dev.account.sql("dev", "UPDATE tokens SET revoked_at = 1");
  await dev.stop();
  await restart();
  expect((await graphql(dev.apiUrl, "{ platform { version } }", { token: revoked })).errors).toHaveLength(1);
  expect((await ping("--wait")).state).toBe("VERIFIED");
});

test("--once verifies, then frees the port", async () => {
  expect((await dev.stop()).code).toBe(0);
  const { code } = await mnemose(["dev", "--once", "--port", String(port), "--data-dir", dev.dataDir], {
    cwd: scratch(),
  });
  expect([code, existsSync(`${dev.dataDir}/dev.json`)]).toEqual([0, true]);
  await (await occupyPort(port)).release();
  expect((await mnemose(["run", "system.ping"], { cwd: dev.cwd })).stderr).toContain(
    "there is no install to talk to",
  );
});
