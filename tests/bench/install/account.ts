// What an install leaves in an account, in a form in which two accounts can be compared.

import type { Cloud, Run } from "../../support/cloud.ts";

/** The rows and keys that an installation starts with. */
export type Seed = { sql: string; settings: { key: string; value: string }[] };

/** With these the installer recognises its own work. A script has no use for them. */
const MARKS = ["MNEMOSE_BUILD", "MNEMOSE_KEY_ID"];
const STATE_BUCKET = "mnemose-state-dev";

export const gatewayOf = ({ account }: Cloud) => account.origin("mnemose-gateway-dev.local.workers.dev");

/** Taken from what an install sent, so that the script's seed cannot fall behind the installer's. */
export async function seedOf(cloud: Cloud, { calls }: Run): Promise<Seed> {
  const { body } = calls.find(({ body }) => body.includes("INSERT INTO installation"));
  const literal = (text: string | null) => (text === null ? "NULL" : `'${text.replaceAll("'", "''")}'`);
  const statements = JSON.parse(String(body)).batch.map(({ sql, params }) =>
    sql.replace(/\?(\d+)/g, (_, place) => literal(params[place - 1])),
  );
  return { sql: statements.join(";\n"), settings: await settingsIn(cloud) };
}

async function settingsIn({ account }: Cloud) {
  const { id } = await account.namespace("mnemose-config-dev");
  const keys = await account.call("GET", `storage/kv/namespaces/${id}/keys`);
  return Promise.all(
    keys.map(async ({ name }) => ({ key: name, value: await account.setting("dev", name) })),
  );
}

export async function contentsOf(cloud: Cloud, seed: Seed) {
  const { account } = cloud;
  const names = await account.names();
  const schema = await account.sql("dev", "SELECT name, sql FROM sqlite_master ORDER BY name");
  const seeded = [...seed.sql.matchAll(/INSERT INTO (\w+)/g)].map(([, table]) => table);
  const byName = async (all: string[], describe: (name: string) => Promise<unknown>) =>
    Object.fromEntries(await Promise.all(all.map(async (name) => [name, await describe(name)])));
  return {
    ...names,
    buckets: names.buckets.filter((name) => name !== STATE_BUCKET),
    queues: await byName(names.queues, (name) => queueIn(cloud, name)),
    workers: await byName(names.workers, (name) => workerIn(cloud, name)),
    // Each side spaces and quotes its table of migrations in its own way.
    schema: schema.map(({ name, sql }) => [name, name === "d1_migrations" ? sql.replace(/[\s"]/g, "") : sql]),
    migrations: await account.sql("dev", "SELECT name FROM d1_migrations ORDER BY id"),
    rows: await byName(seeded, (table) => account.sql("dev", `SELECT * FROM ${table} ORDER BY 1, 2`)),
    settings: await settingsIn(cloud),
  };
}

async function queueIn({ account }: Cloud, name: string) {
  const { settings, consumers } = await account.queue(name);
  return { settings, consumers: consumers.map((it) => [it.script_name, it.dead_letter_queue, it.settings]) };
}

async function workerIn(cloud: Cloud, name: string) {
  const { account } = cloud;
  const read = (part: string) => account.call("GET", `workers/scripts/${name}/${part}`);
  const { id, bindings } = await account.live(name);
  const { script, script_runtime } = (await read(`versions/${id}`)).resources;
  for (const mark of MARKS) delete bindings[mark];

  // Each account has ids and ports of its own.
  const own = [
    ...(await account.list("d1/database")).map(({ uuid, name }) => [uuid, name]),
    ...(await account.list("storage/kv/namespaces")).map(({ id, title }) => [id, title]),
    [await gatewayOf(cloud), "the gateway"],
  ];
  const named = own.reduce((text, [from, to]) => text.replaceAll(from, to), JSON.stringify(bindings));
  return {
    code: script.etag,
    runtime: script_runtime,
    bindings: JSON.parse(named),
    crons: (await read("schedules")).schedules.map(({ cron }) => cron),
    exposure: await read("subdomain"),
  };
}
