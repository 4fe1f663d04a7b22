import { createHash, randomBytes } from "node:crypto";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { S3 } from "@aws-sdk/client-s3";
import { expect } from "vitest";
import { accountOf } from "./account.ts";
import { faults } from "./openapi.ts";
import { DIST, MNEMOSE, readJson, scratch, start, type Variables } from "./program.ts";
import { type Call, isFromWrangler, tap } from "./wiretap.ts";

export const TOKEN = /mnm_[0-9a-f]{64}/;

export const CORE_PERMISSIONS = [
  "Workers Scripts",
  "D1",
  "Workers R2 Storage",
  "Workers KV Storage",
  "Queues",
].map((product) => `${product} Write`);
export const ZONE_PERMISSIONS = ["DNS Write", "Workers Routes Write"];
export const ACCESS_PERMISSIONS = [
  "Access: Apps and Policies Write",
  "Access: Organizations, Identity Providers, and Groups Read",
];

export type Cloud = Awaited<ReturnType<typeof startCloud>>;
export type Run = Awaited<ReturnType<Cloud["run"]>>;

export interface RunOptions {
  env?: Variables;
  /** The working and home folder, where it is not the usual one. */
  cwd?: string;
  afterCall?(call: Call, program: ReturnType<typeof start>): unknown;
}

/** In the form of a generated passphrase, which is quick to use as it needs no stretching. */
export function newPassphrase() {
  return `mnemose-random-${randomBytes(32).toString("hex")}`;
}

export function sha256(text: string) {
  return createHash("sha256").update(text).digest("hex");
}

/** Starts a local Cloudflare with an empty account, for `mnemose` to use as it would a real one. */
export async function startCloud(...harnessOptions: string[]) {
  const [dataDir, home] = [scratch(), scratch()];
  const harnessArgs = [join(DIST, "runtime/harness.mjs"), "--data-dir", dataDir, ...harnessOptions];
  const harness = start(process.execPath, harnessArgs, { cwd: dataDir, leader: true });
  const ready = JSON.parse((await harness.said("stdout", /.*\n/))[0]);
  const variables: Record<string, string> = {
    CLOUDFLARE_API_BASE_URL: ready.apiBaseUrl,
    CLOUDFLARE_ACCOUNT_ID: ready.accountId,
    CLOUDFLARE_API_TOKEN: ready.apiToken,
    MNEMOSE_ORIGIN_RESOLVER: ready.originResolver,
    PULUMI_CONFIG_PASSPHRASE: newPassphrase(),
  };
  const account = accountOf({ ...variables });

  /** Cloudflare never shows a Worker's secrets. The local one's data folder does. */
  function workerSecrets(): { worker: string; name: string; text: string }[] {
    return readJson(dataDir, "account.json").scripts.flatMap(({ name: worker, versions, deployments }) =>
      (versions.find(({ id }) => id === deployments[0]?.version_id)?.bindings ?? [])
        .filter(({ type }) => type === "secret_text")
        .map(({ name, text }) => ({ worker, name, text })),
    );
  }

  /** Fails if the text holds any secret that a run with these variables could know. */
  function expectNoSecret(text: string, env: Variables = variables) {
    const token = env.CLOUDFLARE_API_TOKEN;
    const given = [token, sha256(token), env.PULUMI_CONFIG_PASSPHRASE, env.AWS_SECRET_ACCESS_KEY];
    for (const secret of [...given.filter(Boolean), ...workerSecrets().map(({ text }) => text)])
      expect(text).not.toContain(secret);
    expect(text).not.toMatch(TOKEN);
  }

  /**
   * Runs `mnemose`, and holds every run to two promises: its requests fit Cloudflare's description of the API,
   * and it shows no secret but a new root token on standard output.
   */
  async function run(args: string[], { cwd = home, afterCall, ...options }: RunOptions = {}) {
    const reportFile = join(cwd, "install-report.json");
    rmSync(reportFile, { force: true });
    const wire = await tap(ready.apiBaseUrl, (call) => afterCall?.(call, program));
    const env = { ...variables, TMPDIR: scratch(), ...options.env, CLOUDFLARE_API_BASE_URL: wire.address };
    const program = start(MNEMOSE, args, { cwd, env });
    const ended = await program.ended.finally(wire.close);
    const report = existsSync(reportFile) ? readFileSync(reportFile, "utf8") : "";

    expect([...new Set(wire.calls.filter((call) => !isFromWrangler(call)).flatMap(faults))]).toEqual([]);
    expectNoSecret(ended.stderr + report + ended.stdout.replace(TOKEN, ""), env);
    return {
      ...ended,
      calls: wire.calls,
      writes: wire.writes(),
      report: report ? JSON.parse(report) : undefined,
      rootToken: ended.stdout.match(TOKEN)?.[0],
    };
  }

  /** Runs a command that has to succeed. */
  async function must(args: string[], options?: RunOptions) {
    const outcome = await run(args, options);
    expect(outcome.code, outcome.stderr).toBe(0);
    return outcome;
  }

  return {
    home,
    /** What every run is given. Tests may add to it. */
    variables,
    account,
    /** All that the harness and the Workers have logged. */
    log: () => harness.output.stderr,
    workerSecrets,
    expectNoSecret,
    run,
    must,
    /** Runs a command that has to fail before it changes anything, and gives what it said. */
    async refusal(args: string[], options?: RunOptions) {
      const { code, stderr, writes } = await run(args, options);
      expect({ code, writes }, stderr).toEqual({ code: 1, writes: [] });
      return stderr;
    },
    /** The plan's changes by "action kind name", each with its fields as `[from, to]`. */
    async plan(args: string[] = [], options?: RunOptions) {
      const { code, stdout, stderr, writes } = await run(["plan", "--json", ...args], options);
      expect(code, stderr).not.toBe(1);
      const { changes } = JSON.parse(stdout);
      expect({ code, writes }).toEqual({ code: changes.length > 0 ? 2 : 0, writes: [] });
      return Object.fromEntries(
        changes.map(({ action, kind, name, fields }) => [
          `${action} ${kind} ${name}`,
          Object.fromEntries(fields.map(({ name, from, to }) => [name, [from, to]])),
        ]),
      );
    },
    /** The variable that makes a run use a new API token with just these permissions. */
    async tokenWith(permissions: string[], traits = {}) {
      const { value } = await account.call("POST", "/local/tokens", { permissions, ...traits });
      return { CLOUDFLARE_API_TOKEN: value as string };
    },
    async addZone(name: string): Promise<string> {
      return (await account.call("POST", "/local/zones", { name })).id;
    },
    /** AWS's client, on the account's R2. */
    async r2() {
      const { id } = await account.call("GET", "/user/tokens/verify");
      const endpoint = await account.origin(`${ready.accountId}.r2.cloudflarestorage.com`);
      return s3At(endpoint, { accessKeyId: id, secretAccessKey: sha256(ready.apiToken) });
    },
  };
}

export function s3At(endpoint: string, credentials: { accessKeyId: string; secretAccessKey: string }) {
  const plain = { forcePathStyle: true, requestChecksumCalculation: "WHEN_REQUIRED" } as const;
  const client = new S3({ endpoint, credentials, region: "us-east-1", ...plain });
  const keys = async (Bucket: string) =>
    ((await client.listObjectsV2({ Bucket })).Contents ?? []).map(({ Key }) => Key);
  return {
    client,
    keys,
    /** Every object's bytes, as Latin-1 text, by its key. */
    async contents(Bucket: string) {
      const contents: Record<string, string> = {};
      for (const Key of await keys(Bucket))
        contents[Key] = await (await client.getObject({ Bucket, Key })).Body.transformToString("latin1");
      return contents;
    },
    async removeBucket(account: ReturnType<typeof accountOf>, Bucket: string) {
      for (const Key of await keys(Bucket)) await client.deleteObject({ Bucket, Key });
      await account.call("DELETE", `r2/buckets/${Bucket}`);
    },
  };
}
