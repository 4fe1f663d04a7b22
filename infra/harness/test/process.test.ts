import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer, get } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { listen } from "../src/loopback.ts";
import { answering, BUNDLE, Harness, newFolder, textAt } from "./harness.ts";

/** The commands of the live processes in a process group. */
function members(group: number | undefined): string[] {
  return execFileSync("ps", ["-A", "-o", "pgid=,stat=,comm="], { encoding: "utf8" })
    .split("\n")
    .map((line) => line.trim().split(/\s+/))
    .filter(([pgid, state]) => Number(pgid) === group && !state?.startsWith("Z"))
    .map(([, , command]) => command ?? "");
}

const WORKERD = expect.stringContaining("workerd");

async function occupyPort() {
  const server = createServer();
  onTestFinished(() => void server.close());
  return { server, port: await listen(server, 0) };
}

test("kill -9 leaves no workerd, and the next start has the same account, ports, data, code and secrets", async () => {
  const first = await Harness.start();
  const { uuid } = await first.must("POST", "d1/database", { name: "db" });
  const { id } = await first.must("POST", "storage/kv/namespaces", { title: "kv" });
  await first.must("POST", "r2/buckets", { name: "files" });
  const everything = `[await env.DB.prepare("SELECT a FROM t").first("a"), await env.KV.get("key"),
    await (await env.FILES.get("key")).text(), env.SECRET].join()`;
  const origin = await first.deploy("app", answering(everything), [
    { type: "d1", name: "DB", id: uuid },
    { type: "kv_namespace", name: "KV", namespace_id: id },
    { type: "r2_bucket", name: "FILES", bucket_name: "files" },
    { type: "secret_text", name: "SECRET", text: "secret" },
  ]);
  await first.must("POST", `d1/database/${uuid}/query`, {
    sql: "CREATE TABLE t (a); INSERT INTO t VALUES ('row')",
  });
  await first.must("PUT", `storage/kv/namespaces/${id}/values/key`, new Blob(["value"]));
  await first.must("PUT", "r2/buckets/files/objects/key", new Blob(["object"]));
  expect(members(first.process.pid)).toContainEqual(WORKERD);

  first.process.kill("SIGKILL");
  await expect.poll(() => members(first.process.pid)).toEqual([]);

  const second = await Harness.start(first.dataDir);
  expect(second.ready).toEqual(first.ready);
  expect(await textAt(origin)).toBe("row,value,object,secret");
  expect(statSync(join(first.dataDir, "account.json")).mode & 0o777).toBe(0o600);
});

test.for(["the parent", "the parent and the harness"])("kill -9 of %s leaves no process", async (victims) => {
  const script = `const { pid, stdout } = require("node:child_process").spawn(process.execPath, process.argv.slice(1), { detached: true });
    stdout.once("data", () => console.log(String(pid)));`;
  const parent = spawn(process.execPath, ["-e", script, BUNDLE, "--data-dir", newFolder()]);
  const harness = Number(String(await once(parent.stdout, "data")));
  expect(members(harness)).toContainEqual(WORKERD);

  if (victims !== "the parent") process.kill(harness, "SIGKILL");
  parent.kill("SIGKILL");
  await expect.poll(() => members(harness)).toEqual([]);
});

test("SIGTERM ends the harness with status 0 and leaves no process", async () => {
  const { process: child } = await Harness.start();
  child.kill("SIGTERM");
  expect(await once(child, "exit")).toEqual([0, null]);
  await expect.poll(() => members(child.pid)).toEqual([]);
});

test("a second harness on one folder is refused, and the first is undisturbed", async () => {
  const first = await Harness.start();
  await expect(Harness.start(first.dataDir)).rejects.toThrow(/exit 1: .*another harness is using/);
  expect(await textAt(await first.deploy("app", answering("'up'")))).toBe("up");
});

test("a published port is refused while it is busy, with nothing written, and served once it is free", async () => {
  const { server, port } = await occupyPort();
  const dataDir = join(newFolder(), "data");
  const start = () => Harness.start(dataDir, "--publish", `app.local.workers.dev=${port}`);
  await expect(start()).rejects.toThrow(`exit 1: harness: cannot start: port ${port} is already in use`);
  expect(existsSync(dataDir)).toBe(false);

  await once(server.close(), "close");
  const origin = await (await start()).deploy("app", answering("'published'"));
  expect(origin).toBe(`http://127.0.0.1:${port}`);
  expect(await textAt(origin)).toBe("published");
});

test("a remembered port that has been taken is replaced", async () => {
  const first = await Harness.start();
  const origin = await first.origin("app.local.workers.dev");
  await first.stop();
  const squatter = createServer();
  onTestFinished(() => void squatter.close());
  await listen(squatter, Number(new URL(origin).port));

  const moved = await (await Harness.start(first.dataDir)).origin("app.local.workers.dev");
  expect(moved).not.toBe(origin);
  expect(await textAt(moved)).toContain("No Worker is published");
});

test("an account of an unknown format is refused and left as it is", async () => {
  const dataDir = newFolder();
  writeFileSync(join(dataDir, "account.json"), '{"format":99}');
  await expect(Harness.start(dataDir)).rejects.toThrow(/exit 1: .*format 99/);
  expect(readFileSync(join(dataDir, "account.json"), "utf8")).toBe('{"format":99}');
});

test("a Worker that no longer starts is left out, and the rest serve", async () => {
  const first = await Harness.start();
  const sound = await first.deploy("sound", answering("'up'"));
  const decayed = await first.deploy("decayed", answering("'decayed'"));
  await first.stop();
  const modules = join(first.dataDir, "modules");
  for (const name of readdirSync(modules)) {
    if (readFileSync(join(modules, name), "utf8").includes("decayed"))
      writeFileSync(join(modules, name), "throw 1");
  }

  await Harness.start(first.dataDir);
  expect(await textAt(sound)).toBe("up");
  expect((await fetch(decayed)).status).toBe(502);
});

test("a web page cannot use the API, even with the token", async () => {
  const { ready } = await Harness.start();
  const statusWith = async (headers: object) => {
    const request = get(`${ready.originResolver}/app.local.workers.dev`, {
      headers: { Authorization: `Bearer ${ready.apiToken}`, ...headers },
    });
    const [response] = await once(request, "response");
    return response.resume().statusCode;
  };
  expect(await statusWith({})).toBe(200);
  expect(await statusWith({ Origin: "https://site.invalid" })).toBe(403);
  expect(await statusWith({ Host: "rebound.invalid" })).toBe(403);
  expect(await statusWith({ Authorization: "Bearer guess" })).toBe(401);
});
