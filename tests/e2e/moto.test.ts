// The installer's state on an S3 other than R2.

import { beforeAll, expect, test } from "vitest";
import { type Cloud, type Run, s3At, startCloud } from "../support/cloud.ts";
import { unseal } from "../support/files.ts";
import { startMoto } from "../support/moto.ts";
import { scratch } from "../support/program.ts";
import { raceFirstInstalls } from "../support/race.ts";

const BUCKET = "ops-state";
const KEYS = { accessKeyId: "testing", secretAccessKey: "the-secret-key-for-moto" };
const PASSPHRASE = "a passphrase that a person chose";

let cloud: Cloud;
let moto: ReturnType<typeof s3At>;
let installed: Run;

beforeAll(async () => {
  let endpoint: string;
  [cloud, endpoint] = await Promise.all([startCloud(), startMoto()]);
  moto = s3At(endpoint, KEYS);
  await moto.client.createBucket({ Bucket: BUCKET });
  await moto.client.putObject({ Bucket: BUCKET, Key: "team/theirs", Body: "another's" });
  Object.assign(cloud.variables, {
    PULUMI_BACKEND_URL: `s3://${BUCKET}/team?endpoint=${endpoint}`,
    PULUMI_CONFIG_PASSPHRASE: PASSPHRASE,
    AWS_ACCESS_KEY_ID: KEYS.accessKeyId,
    AWS_SECRET_ACCESS_KEY: KEYS.secretAccessKey,
  });
});

test("of two installs at once, only one changes the account", async () => {
  const { winner, loser } = await raceFirstInstalls(cloud);
  expect(winner.code, winner.stderr).toBe(0);
  expect(loser).toMatchObject({ code: 1, writes: [], stderr: expect.stringContaining("another run") });
  installed = winner;
});

test("the state is under the prefix and not in R2, with its secrets sealed by the passphrase", async () => {
  const { "team/theirs": _, ...ours } = await moto.contents(BUCKET);
  const prefix = `team/${cloud.variables.CLOUDFLARE_ACCOUNT_ID}/production/`;
  expect(Object.keys(ours)).toEqual([expect.stringContaining(prefix)]);
  expect((await cloud.account.names()).buckets).toEqual([
    "mnemose-assets-production",
    "mnemose-reports-production",
  ]);

  const [state] = Object.values(ours);
  cloud.expectNoSecret(state);
  const secrets = await unseal(state, PASSPHRASE);
  for (const secret of [installed.rootToken, cloud.workerSecrets()[0].text])
    expect(secrets).toContain(secret);
});

test("another machine plans from that state", async () => {
  expect(await cloud.plan([], { cwd: scratch() })).toEqual({});
});

test("a bucket that is not there is an error, and not an empty state", async () => {
  const env = { PULUMI_BACKEND_URL: cloud.variables.PULUMI_BACKEND_URL.replace(BUCKET, "misspelt") };
  expect(await cloud.refusal(["install", "--yes", "--adopt"], { env })).toContain("the installer's state");
});

test("destroy removes the state, and nothing else in the bucket", async () => {
  await cloud.must(["destroy", "--confirm", "production", "--no-backup"]);
  expect(await moto.keys(BUCKET)).toEqual(["team/theirs"]);
  expect(Object.values(await cloud.account.names()).flat()).toEqual([]);
});
