// One install's record is sealed, exported and tampered with, and then the install is restored from a backup.

import { createHash, createPublicKey, verify } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type Cloud, type Run, sha256, startCloud } from "../support/cloud.ts";
import { asRootOf, type Gateway } from "../support/gateway.ts";
import { httpServer } from "../support/http.ts";
import { mnemose, scratch } from "../support/program.ts";

const SECRET = "only-the-service-may-see-this";
const home = scratch();

const presented: string[] = [];
const service = httpServer((request, response) => {
  presented.push(request.headers.authorization);
  response.end('{"health":"up"}');
});

let cloud: Cloud;
let root: Gateway;
let login: Record<string, string>;
let read: string;

const online = (...args: string[]) => mnemose(args, { cwd: home, env: login });
const offline = (...args: string[]) => mnemose(["record", "verify", ...args], { cwd: home });
const linesOf = (file: string) => readFileSync(join(home, file), "utf8").trimEnd().split("\n");
const fireCron = () => cloud.account.call("POST", "/local/crons/mnemose-agent-dev");
const standing = async () => (await root.ask("{ record { publicKey receipts sealedThrough fault } }")).record;

async function succeeds(running: ReturnType<typeof online>) {
  const { code, stdout, stderr } = await running;
  expect(code, stderr).toBe(0);
  return stdout;
}

async function fails(running: ReturnType<typeof online>) {
  const { code, stdout, stderr } = await running;
  expect({ code, stdout }, stderr).toEqual({ code: 1, stdout: "" });
  return stderr;
}

function signIn(run: Run) {
  root = asRootOf(run);
  login = { MNEMOSE_URL: run.report.apiUrl, MNEMOSE_TOKEN: run.rootToken };
}

async function readHealth() {
  const request = 'mutation { requestCommand(input: { operation: "web.health", reason: "a check" }) { id } }';
  return (await root.verified((await root.ask(request)).requestCommand.id)).id;
}

beforeAll(async () => {
  await once(service.listen(0, "127.0.0.1"), "listening");
  cloud = await startCloud();
  cloud.variables.MNEMOSE_ENV = "dev";
  signIn(await cloud.must(["install", "--yes"]));

  const url = `http://127.0.0.1:${(service.address() as AddressInfo).port}`;
  const catalog = {
    format: 1,
    origins: [{ name: "web", url, headers: { authorization: { secret: "web-token" } } }],
    operations: [{ name: "web.health", risk: "read", http: { origin: "web", run: { path: "/health" } } }],
  };
  await root.ask(
    `mutation ($catalog: JSON!, $value: String!) {
      applyCatalog(document: $catalog, baseVersion: 0) { version }
      setSecret(name: "web-token", value: $value) { name }
    }`,
    { catalog, value: SECRET },
  );
  read = await readHealth();
});

afterAll(() => void service.close());

test("the cron seals the record, and puts its checkpoint in the reports bucket", async () => {
  await fireCron();
  const { receipts, sealedThrough } = await standing();
  expect(sealedThrough).toBe(receipts);
  const { record } = await root.ask("{ record { latestCheckpoint { document } } }");
  const objects = await (await cloud.r2()).contents("mnemose-reports-dev");
  expect(Object.values(objects)).toContain(record.latestCheckpoint.document);
});

test("why tells a command's story, and users' text stays text", async () => {
  const story = await succeeds(online("why", read));
  expect(story).toMatch(/root \(admin\) asked to run web\.health, saying "a check"\./);
  expect(story).toMatch(/got 200 with \{"health":"up"\}\.\n[\s\S]*It ended as VERIFIED: it succeeded\.\n$/);

  await succeeds(online("record", "file", "Restarted it", "--reason", "é\n\u001b[2J"));
  const listed = await succeeds(online("record", "list", "--kind", "manual-change"));
  expect(listed).toContain('"Restarted it", saying "é\\n\\u001b[2J".');
});

test("an export is sealed to its end, and verifies offline however it was saved", async () => {
  await succeeds(online("record", "export", "first.jsonl", "--evidence"));
  expect(linesOf("first.jsonl").join()).not.toContain(SECRET);
  const verdict = JSON.parse(await succeeds(offline("first.jsonl", "--json")));
  expect(verdict).toMatchObject({ receipts: (await standing()).receipts, unsealed: 0 });
  expect(verdict.evidence).toBeGreaterThan(0);

  writeFileSync(join(home, "windows.jsonl"), `\ufeff${linesOf("first.jsonl").join("\r\n")}\r\n\r\n`);
  expect(JSON.parse(await succeeds(offline("windows.jsonl", "--json")))).toEqual(verdict);
});

test("a verifier written from docs/record.md agrees", async () => {
  const [{ tenantId, publicKey }, ...lines] = linesOf("first.jsonl").map((line) => JSON.parse(line));
  const bytes = Buffer.from(publicKey, "hex");
  const key = createPublicKey({
    format: "jwk",
    key: { kty: "OKP", crv: "Ed25519", x: bytes.toString("base64url") },
  });
  let head = sha256(`mnemose record 1\n${tenantId}`);
  const signed = [];
  for (const { type, signature, ...line } of lines) {
    if (type === "receipt") head = sha256(`${head}\n${line.number}\n${line.body}`);
    if (type !== "checkpoint") continue;
    expect(line).toMatchObject({
      head,
      keyId: createHash("sha256").update(bytes).digest("hex").slice(0, 16),
    });
    const message = `mnemose checkpoint\n${JSON.stringify(line, Object.keys(line).sort())}`;
    signed.push(verify(null, Buffer.from(message), key, Buffer.from(signature, "hex")));
  }
  expect(new Set(signed)).toEqual(new Set([true]));
});

test("an edited, removed or reordered receipt, or a cut tail, fails", async () => {
  const lines = linesOf("first.jsonl");
  const end = JSON.stringify({ type: "end", receipts: JSON.parse(lines.at(-1)).receipts - 1 });
  const next = JSON.parse(lines.at(-1)).receipts + 1;
  const added = [
    { ...JSON.parse(lines.at(-3)), number: next },
    { type: "end", receipts: next },
  ];
  const renamed = lines[0].replace(/"install":"[^"]+/, "$&/");
  const forgeries: [string[], RegExp][] = [
    [[...lines.slice(0, -1), ...added.map((line) => JSON.stringify(line))], /no checkpoint vouches/],
    [[renamed, ...lines.slice(1, -3), end], /was seen before/],
    [lines.map((line) => line.replace("Restarted it", "Looked at it")), /not those that were sealed/],
    [lines.toSpliced(1, 1), /line 2 of forged.jsonl: receipt 2 stands where receipt 1 belongs/],
    [lines.toSpliced(1, 2, lines[2], lines[1]), /line 2 of forged.jsonl/],
    [[...lines.slice(0, -3), lines.at(-2), end], /receipts were removed or added/],
    [[...lines.slice(0, -3), end], /it ends at receipt \d+, and a checkpoint at receipt \d+ was seen before/],
  ];
  for (const [forgery, complaint] of forgeries) {
    writeFileSync(join(home, "forged.jsonl"), forgery.join("\n"));
    expect(await fails(offline("forged.jsonl"))).toMatch(complaint);
  }
});

test("on another machine the file's own key proves nothing, and the key and checkpoint can be given", async () => {
  const cwd = scratch();
  const elsewhere = (...args: string[]) =>
    mnemose(["record", "verify", join(home, "first.jsonl"), ...args], { cwd });
  expect(await fails(elsewhere())).toContain("the one in the file proves nothing");
  expect(await fails(elsewhere("--key", "0".repeat(64)))).toContain("and not the trusted key");

  writeFileSync(join(cwd, "seen.json"), await succeeds(online("record", "key", "--json")));
  const key = await succeeds(online("record", "key"));
  expect(await succeeds(elsewhere("--key", key, "--checkpoint", "seen.json"))).toContain(
    "It holds the checkpoint",
  );
  await succeeds(elsewhere());
});

test("after a restore the record verifies, its cut is named, and a secret still decrypts", async () => {
  const backup = join(scratch(), "backup");
  await cloud.must(["backup", backup]);
  const kept = (await standing()).receipts;
  await readHealth();
  await succeeds(online("record", "export", "later.jsonl"));
  expect(await fails(offline("first.jsonl"))).toContain("--no-checkpoint");
  await succeeds(offline("first.jsonl", "--no-checkpoint"));

  signIn(await cloud.must(["restore", backup, "--yes"]));
  presented.length = 0;
  await readHealth();
  expect(presented).toEqual([SECRET]);
  await fireCron();
  const { receipts, sealedThrough, fault } = await standing();
  expect({ sealedThrough, fault }).toEqual({ sealedThrough: receipts, fault: null });

  const newcomer = mnemose(["record", "verify"], { cwd: scratch(), env: login });
  expect(await succeeds(newcomer)).toContain(`(receipt ${kept + 1}) from a backup`);

  expect(await fails(online("record", "export", "later.jsonl"))).toContain("was not replaced");
  await succeeds(online("record", "export", "restored.jsonl"));
  const complaint = await fails(offline("restored.jsonl"));
  expect(complaint).toContain("it was cut back by the restore of");
  expect(complaint).toContain(`--accept-restore ${kept + 1}`);
  await succeeds(offline("restored.jsonl", "--accept-restore", String(kept + 1)));
  await succeeds(online("record", "verify"));
});

test("a database that has lost its sealed tail is not sealed again", async () => {
  await cloud.account.sql(
    "dev",
    "DELETE FROM checkpoints WHERE number = (SELECT max(number) FROM checkpoints)",
  );
  expect(await fails(online("record", "verify"))).toContain("the install has stopped sealing this record");
});
