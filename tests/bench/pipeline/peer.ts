import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Cloud } from "../../support/cloud.ts";
import { CHECKOUT, readJson } from "../../support/program.ts";

/** Where a ping is requested, and the names of what it passes through. */
export interface Pipeline {
  origin: string;
  /** The database is `mnemose-` and this. */
  environment: string;
  queues: string[];
}

/**
 * Deploys peer.js beside the install `dev`, with a database of the same schema and queues of the same settings.
 * The JSON in its rows is modelled on the one command that `model` names.
 */
export async function deployPeer(
  { account }: Cloud,
  name: string,
  { model, thorough }: { model: string; thorough: boolean },
): Promise<Pipeline> {
  const { uuid } = await account.call("POST", "d1/database", { name: `mnemose-${name}` });
  const migrations = join(CHECKOUT, "dist/release/migrations");
  for (const file of readdirSync(migrations).sort())
    await account.sql(name, readFileSync(join(migrations, file), "utf8"));
  for (const table of ["tenants", "principals", "tokens"]) {
    for (const row of await account.sql("dev", `SELECT * FROM ${table}`)) {
      const values = Object.keys(row).map((column) => `?1 ->> '${column}'`);
      await account.sql(name, `INSERT INTO ${table} SELECT ${values}`, [JSON.stringify(row)]);
    }
  }
  const [{ json }] = await account.sql(
    "dev",
    `SELECT json_object('tenant_id', tenant_id, 'request', json(request), 'terms', json(terms),
       'requester', json(requester), 'gate', json(gate)) AS json FROM commands WHERE id = ?1`,
    [model],
  );
  await account.call("POST", "r2/buckets", { name });

  const consumers = { commands: `${name}-runner`, events: `${name}-front` };
  const queues = Object.keys(consumers).map((kind) => `${name}-${kind}`);
  for (const queue_name of queues) await account.call("POST", "queues", { queue_name });
  const metadata = {
    main_module: "index.js",
    compatibility_date: readJson(CHECKOUT, "wrangler/gateway.json").compatibility_date,
    bindings: [
      { type: "d1", name: "DB", id: uuid },
      { type: "r2_bucket", name: "REPORTS", bucket_name: name },
      { type: "queue", name: "COMMANDS", queue_name: queues[0] },
      { type: "queue", name: "EVENTS", queue_name: queues[1] },
      { type: "json", name: "MODEL", json: JSON.parse(json) },
      { type: "json", name: "THOROUGH", json: thorough },
    ],
  };
  const source = readFileSync(join(import.meta.dirname, "peer.js"));
  for (const [kind, script_name] of Object.entries(consumers)) {
    const form = new FormData();
    form.set("metadata", JSON.stringify(metadata));
    form.set("index.js", new File([source], "index.js", { type: "application/javascript+module" }));
    await account.call("PUT", `workers/scripts/${script_name}`, form);

    const [{ settings }] = (await account.queue(`mnemose-${kind}-dev`)).consumers;
    const { queue_id } = await account.queue(`${name}-${kind}`);
    await account.call("POST", `queues/${queue_id}/consumers`, { type: "worker", script_name, settings });
  }

  await account.call("POST", `workers/scripts/${consumers.events}/subdomain`, { enabled: true });
  const { subdomain } = await account.call("GET", "workers/subdomain");
  const origin = await account.origin(`${consumers.events}.${subdomain}.workers.dev`);
  return { origin, environment: name, queues };
}
