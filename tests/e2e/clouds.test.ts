// One install's life with every extension: AWS is moto, and GCP and Tailscale are stand-ins.

import { decodeJwt } from "jose";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ACCOUNT, OWNER, texts } from "../clouds/aws.ts";
import { AWS_BUCKET, cloudCatalog } from "../clouds/catalog.ts";
import { type Stage, startStage } from "../clouds/stage.ts";
import { verifyByDiscovery } from "../clouds/tokens.ts";
import { type Client, clientAt } from "../support/client.ts";
import { type Run, s3At } from "../support/cloud.ts";

const ROLE = { RoleName: "mnemose-production" };
const POLICY = `arn:aws:iam::${ACCOUNT}:policy/notes`;
const ALLOW_S3 = JSON.stringify({
  Version: "2012-10-17",
  Statement: [{ Effect: "Allow", Action: "s3:*", Resource: "*" }],
});
const INSTALL = ["install", "--yes"];
/** Its name is spelt differently in a URL and in a signature. */
const NOTE = { name: "to do+é (1).json", text: "water the plants" };
const WRITTEN = JSON.stringify({ text: NOTE.text });

let stage: Stage;
let root: Client;
let issuer: string;
let s3: ReturnType<typeof s3At>;
let firstPolicy: string;
let made: Record<"aws" | "gcp", Record<string, string>>;
let catalog: object;
let authKey: string;
/** All that the installer and the clients have shown. */
const shown: unknown[] = [];

const statuses = ({ report }: Run) =>
  Object.fromEntries(report.extensions.map(({ name, status }) => [name, status]));
const calls = () => Object.values(stage.witnesses).flatMap(({ exchanges }) => exchanges);
const callsOfWorkers = () => calls().filter(({ host }) => host);
const inGcs = () => stage.gcp.outline().buckets[0].objects;

/** The tokens that the runner has sent to a cloud, the latest last. */
const minted = (cloud: "aws" | "gcp") =>
  stage.witnesses[cloud].fromWorkers().flatMap(({ body }) => body.match(/eyJ[\w-]+\.[\w-]+\.[\w-]+/) ?? []);

async function installer(args: string[], env = {}) {
  const run = await stage.cloud.run(args, { env });
  shown.push(run.stdout, run.stderr, run.report);
  return run;
}

async function finish(by: Client, ...args: string[]) {
  const { stdout, stderr } = await by.attempt(...args, "--wait", "--json");
  expect(stdout, stderr).not.toBe("");
  shown.push(stdout, stderr);
  return JSON.parse(stdout);
}

const request = (by: Client, operation: string, input: object, ...options: string[]) =>
  by.json("run", operation, "--input", JSON.stringify(input), ...options);

beforeAll(async () => {
  stage = await startStage();
  s3 = s3At(stage.aws.moto, OWNER);
  firstPolicy = stage.tailscale.control.state().policy;
  await s3.client.createBucket({ Bucket: AWS_BUCKET });
  await stage.aws.iam("CreatePolicy", { PolicyName: "notes", PolicyDocument: ALLOW_S3 });
});

afterAll(() => stage?.close());

test("extensions that are off are reported as disabled, and call nothing", async () => {
  const run = await stage.cloud.must(INSTALL);
  expect(statuses(run)).toEqual({ gcp: "disabled", aws: "disabled", tailscale: "disabled" });
  expect(calls()).toEqual([]);
  issuer = new URL(run.report.apiUrl).origin;
  root = clientAt(run.report.apiUrl, run.rootToken);
});

test("one that fails stops neither the core nor another, and fails the run with its cause", async () => {
  const settings = `enableAwsExtension: true\nawsPolicies: [${POLICY}]\nmnemose:enableTailscale: true\n`;
  stage.write("mnemose.production.yaml", settings);
  const run = await installer(INSTALL, { AWS_PROFILE: undefined });
  expect([run.code, run.report.status], run.stderr).toEqual([1, "fail"]);
  expect(statuses(run)).toEqual({ gcp: "disabled", aws: "fail", tailscale: "active" });
  expect(run.stderr).toMatch(/extension aws: there are no AWS credentials.*AWS_PROFILE/s);
  expect(await finish(root, "run", "system.ping")).toMatchObject({ state: "VERIFIED" });
});

test("all three are switched on by the config file and -c, and delegate their projects", async () => {
  const project = stage.gcp.project.id;
  const run = await installer([...INSTALL, "-c", "enableGcpExtension=true", "-c", `gcpProject=${project}`]);
  expect(run.code, run.stderr).toBe(0);
  expect(statuses(run)).toEqual({ gcp: "active", aws: "active", tailscale: "active" });
  made = Object.fromEntries(
    run.report.extensions.map(({ name, resources }) => [name, resources]),
  ) as typeof made;

  expect(texts(await stage.aws.iam("ListAttachedRolePolicies", ROLE), "PolicyArn")).toEqual([POLICY]);
  const delegations = await root.json("cloud-project", "list");
  expect(delegations.map(({ provider, projectId, actAs }) => [provider, projectId, actAs]).sort()).toEqual([
    ["aws", ACCOUNT, `arn:aws:iam::${ACCOUNT}:role/mnemose-production`],
    ["gcp", project, stage.gcp.outline().accounts[0].email],
  ]);
  authKey = (await stage.cloud.must(["tailscale-key"])).stdout.trim();
  expect(stage.tailscale.control.state().keys).toMatchObject([{ key: authKey }]);

  catalog = cloudCatalog({ project, bucket: made.gcp.bucket });
  await root.api.apply(catalog);
});

test("a wrong secret key is refused, and the plan says what to renew", async () => {
  const keys = { AWS_ACCESS_KEY_ID: OWNER.accessKeyId, AWS_SECRET_ACCESS_KEY: "not-the-secret-key" };
  const { code, stderr } = await installer(["plan"], keys);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/SignatureDoesNotMatch.*renew the credentials/s)]);
});

test("a second install changes nothing", async () => {
  const before = new Set(calls());
  const run = await installer(INSTALL);
  expect([run.code, run.report.changes], run.stderr).toEqual([0, 0]);
  expect(statuses(run)).toEqual({ gcp: "active", aws: "active", tailscale: "active" });
  const isRead = ({ method, url, body }) =>
    method === "GET" || /^Action=(Get|List)/.test(body) || /(:getIamPolicy|\/token)$/.test(url.pathname);
  expect(calls().filter((call) => !before.has(call) && !isRead(call))).toEqual([]);
});

test("drift in each cloud shows in the plan, and is repaired", async () => {
  const { aws, gcp, tailscale, cloud } = stage;
  const trust = async () => texts(await aws.iam("GetRole", ROLE), "AssumeRolePolicyDocument")[0];
  const sound = { trust: await trust(), gcp: structuredClone(gcp.outline()) };
  const widened = JSON.parse(decodeURIComponent(sound.trust));
  widened.Statement[0].Condition = undefined;
  await aws.iam("UpdateAssumeRolePolicy", { ...ROLE, PolicyDocument: JSON.stringify(widened) });
  await aws.iam("PutRolePolicy", { ...ROLE, PolicyName: "extra", PolicyDocument: ALLOW_S3 });
  const anyone = { attributeCondition: "assertion.sub == 'another'" };
  gcp.asOwner("PATCH", `/v1/${made.gcp.identityProvider}?updateMask=attributeCondition`, anyone);
  tailscale.control.ageKeys({ days: 8 });

  const planned = Object.keys(await cloud.plan()).join("\n");
  for (const change of [
    /^update .*AWS role/m,
    /^delete .*AWS inline policy extra/m,
    /^update .*GCP/m,
    /auth key/,
  ])
    expect(planned).toMatch(change);

  const run = await installer(INSTALL);
  expect(run.code, run.stderr).toBe(0);
  expect({ trust: await trust(), gcp: gcp.outline() }).toEqual(sound);
  expect(texts(await aws.iam("ListRolePolicies", ROLE), "member")).toEqual([]);
  expect(tailscale.control.state().keys).toHaveLength(1);
  expect(await cloud.plan()).toEqual({});
});

test("nothing is minted for a dry run, before approval, or after rejection", async () => {
  for (const operation of ["aws.write", "gcp.write"]) {
    const dryRun = await finish(root, "run", operation, "--input", JSON.stringify(NOTE), "--dry-run");
    expect(dryRun.state).toBe("PREVIEWED");
    const { id } = await request(root, operation, NOTE);
    await expect.poll(() => root.api.command(id)).toMatchObject({ state: "AWAITING_APPROVAL" });
    await root.text("reject", id, "--reason", "not today");
  }
  expect(callsOfWorkers()).toEqual([]);
});

test("an approved operation assumes the role, and its signed calls change S3", async () => {
  const { id } = await request(root, "aws.write", NOTE);
  const command = await finish(root, "approve", id, "--yes");
  expect(command, command.failure).toMatchObject({ state: "VERIFIED" });
  expect(await s3.contents(AWS_BUCKET)).toEqual({ [NOTE.name]: WRITTEN });
  expect(stage.aws.fromWorkers().map(({ method, host }) => `${method} ${host}`)).toEqual([
    "POST sts.eu-west-1.amazonaws.com",
    "PUT s3.eu-west-1.amazonaws.com",
    "GET s3.eu-west-1.amazonaws.com",
  ]);
  expect(decodeJwt(minted("aws")[0])).toMatchObject({ command: id, operation: "aws.write" });
});

test("an approved operation acts as the service account, and changes Cloud Storage", async () => {
  const { id } = await request(root, "gcp.write", NOTE);
  const command = await finish(root, "approve", id, "--yes");
  expect(command, command.failure).toMatchObject({ state: "VERIFIED" });
  expect(inGcs()).toEqual({ [NOTE.name]: WRITTEN });
  expect(stage.witnesses.gcp.fromWorkers().map(({ host }) => host)).toEqual(
    ["sts", "iamcredentials", "storage", "storage"].map((service) => `${service}.googleapis.com`),
  );
});

test("jose verifies a token from the discovery document, across a rotation but not a withdrawal", async () => {
  const verify = (token: string) => verifyByDiscovery(token, issuer, "sts.amazonaws.com");
  async function newToken() {
    const { id, evidence, failure } = await finish(root, "run", "aws.whoami");
    expect(JSON.stringify(evidence), failure).toContain(`assumed-role/mnemose-production/mnemose-${id}`);
    return minted("aws").at(-1);
  }

  const first = await newToken();
  const { payload, protectedHeader } = await verify(first);
  expect(payload.sub).toBe((await root.json("issuer", "show")).subject);
  expect(payload.sub).toMatch(/^mnemose:production:tenant:[\da-f-]{36}$/);
  expect(payload.exp - payload.iat).toBe(300);
  await expect(verify(minted("gcp")[0])).rejects.toMatchObject({ claim: "aud" });

  await root.text("issuer", "rotate");
  const second = await newToken();
  expect((await verify(second)).protectedHeader.kid).not.toBe(protectedHeader.kid);
  await verify(first);

  await root.text("issuer", "rotate", "--withdraw");
  for (const token of [first, second])
    await expect(verify(token)).rejects.toMatchObject({ code: "ERR_JWKS_NO_MATCHING_KEY" });
  await verify(await newToken());
});

test("another tenant that delegates the system tenant's identities gets nothing", async () => {
  const { aws, gcp } = made;
  const acme = await root.newTenant("acme");
  for (const provider of ["aws", "gcp"]) await acme.text("artifact", "install", provider);
  await acme.text("cloud-project", "delegate", "aws", ACCOUNT, "--act-as", aws.role);
  const identity = ["--act-as", gcp.serviceAccount, "--identity-provider", gcp.identityProvider];
  await acme.text("cloud-project", "delegate", "gcp", gcp.project, ...identity);
  await acme.api.apply(catalog);
  const [{ subject }, before] = [await acme.json("issuer", "show"), new Set(calls())];

  for (const [cloud, reason] of [
    ["aws", /AccessDenied/],
    ["gcp", /attribute condition/],
  ] as const) {
    const { id } = await request(acme, `${cloud}.write`, { ...NOTE, text: "overwritten" });
    const failure = expect.stringMatching(reason);
    expect(await finish(acme, "approve", id, "--yes")).toMatchObject({ state: "REFUSED", failure });
    expect(decodeJwt(minted(cloud).at(-1)).sub).toBe(subject);
  }
  const since = calls().filter((call) => !before.has(call));
  expect(since.map(({ host, reply }) => `${host} ${reply.status}`)).toEqual([
    "sts.eu-west-1.amazonaws.com 403",
    "sts.googleapis.com 400",
  ]);
  expect([await s3.contents(AWS_BUCKET), inGcs()]).toEqual(Array(2).fill({ [NOTE.name]: WRITTEN }));
});

test("no credential is in the evidence, the database, the state, a log or any output", async () => {
  const { cloud, aws, gcp, tailscale } = stage;
  const accessTokens = stage.witnesses.gcp.exchanges.flatMap(
    ({ reply }) => /"access_?token":"([^"]+)"/i.exec(String(reply.body))?.[1] ?? [],
  );
  const credentials = [
    ...aws.keys.flatMap(({ secretAccessKey, sessionToken }) => [secretAccessKey, sessionToken ?? []].flat()),
    ...[...minted("aws"), ...minted("gcp")].map((token) => token.split(".")[2]),
    ...accessTokens,
    gcp.credentials.refresh_token,
    tailscale.apiKey,
    authKey,
  ];
  expect(Math.min(aws.keys.length, accessTokens.length)).toBeGreaterThan(2);

  const sql = (query: string) => cloud.account.sql("production", query);
  const tables = await sql("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB '_*'");
  const r2 = await cloud.r2();
  const stored = await Promise.all([
    ...tables.map(({ name }) => sql(`SELECT * FROM ${name}`)),
    ...(await cloud.account.names()).buckets.map(r2.contents),
  ]);
  expect(JSON.stringify(stored)).toContain(NOTE.text);
  const everything = JSON.stringify([stored, shown, cloud.log()]);
  expect(credentials.filter((credential) => everything.includes(credential))).toEqual([]);
});

test("destroy keeps a bucket that holds objects, and otherwise leaves nothing", async () => {
  const { cloud, aws, gcp, tailscale } = stage;
  const destroy = ["destroy", "--confirm", "production", "--no-backup"];
  const refused = await installer(destroy);
  expect([refused.code, inGcs()], refused.stderr).toEqual([1, { [NOTE.name]: WRITTEN }]);
  expect(refused.stderr).toContain(made.gcp.bucket);

  gcp.asOwner("DELETE", `/storage/v1/b/${made.gcp.bucket}/o/${encodeURIComponent(NOTE.name)}`);
  await cloud.must(destroy);
  expect(texts((await aws.iam("ListRoles")) + (await aws.iam("ListOpenIDConnectProviders")), "Arn")).toEqual(
    [],
  );
  const deleted = [{ state: "DELETED" }];
  expect(gcp.outline()).toMatchObject({ pools: deleted, providers: deleted, accounts: [], buckets: [] });
  expect(tailscale.control.state()).toEqual({ policy: firstPolicy, keys: [] });
  expect(Object.values(await cloud.account.names()).flat()).toEqual([]);
});
