// An install with a long history, written straight into its database.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, vi } from "vitest";
import { clientAt } from "../../support/client.ts";
import type { Cloud } from "../../support/cloud.ts";
import { CHECKOUT } from "../../support/program.ts";

const FILLING = readFileSync(join(CHECKOUT, "shared/store/tests/use_cases/scale/history.sql"), "utf8");
const RECEIPTS_PER_COMMAND = 5;
const BATCHES = 20;

export type History = Awaited<ReturnType<typeof installWithHistory>>;

/** Of the command with this number, and of whatever was made with it. */
export const idOf = (number: number) => `11111111-0000-4000-8000-${String(number).padStart(12, "0")}`;

export async function installWithHistory(cloud: Cloud, environment: string, receipts: number) {
  const { report, rootToken } = await cloud.must(["install", "--yes", "--env", environment]);
  const sql = (text: string, ...params: string[]) => cloud.account.sql(environment, text, params);
  // A tenant of its own, in which nothing else happens, so that the sealer leaves it alone.
  const { api } = await clientAt(report.apiUrl, rootToken).newTenant("busy");
  const now = Date.now();
  const { id: model } = await api.ping();

  // Only a request shows the digest under which `flag.set` has its track record.
  const flag = `{ operation: "flag.set", input: { key: "beta", enabled: true } }`;
  const { id: held } = (await api.ask(`mutation { requestCommand(input: ${flag}) { id } }`)).requestCommand;
  await vi.waitFor(async () => expect((await api.command(held)).state).toBe("AWAITING_APPROVAL"), 60_000);
  const [{ tenant, digest }] = await sql(
    "SELECT tenant_id AS tenant, operation_digest AS digest FROM commands WHERE id = ?",
    held,
  );

  const total = receipts / RECEIPTS_PER_COMMAND;
  // The first batch must hold every member who asks for anything.
  const size = Math.max(100, total / BATCHES);
  const { uuid } = await cloud.account.database(`mnemose-${environment}`);
  const started = performance.now();
  for (let from = 0; from < total; from += size) {
    const to = Math.min(total, from + size);
    const terms = JSON.stringify({ tenant, model, digest, now, from, to, total });
    const batch = FILLING.split(";\n\n").map((sql) => ({ sql, params: sql.includes("?1") ? [terms] : [] }));
    await cloud.account.call("POST", `d1/database/${uuid}/query`, { batch });
  }
  console.log(`${receipts} receipts were written in ${Math.round(performance.now() - started)} ms`);
  expect((await api.ask("{ record { receipts } }")).record.receipts).toBeGreaterThan(receipts);

  return {
    api,
    sql,
    tenant,
    commands: total,
    /** When the command with this number was requested. */
    timeOf: (number: number) => new Date(now - (total - number) * 1000).toISOString(),
  };
}
