// The gateway's token check, reads and write, in JavaScript. Both peers use them, and they give the API's shapes.

import type { D1Database } from "@cloudflare/workers-types";

export interface Env {
  DB: D1Database;
  MNEMOSE_PROFILE: string;
}

export interface Caller {
  tenant: string;
  id: string;
  name: string;
  role: string;
  person: string | null;
  token: string;
  scope: string;
  status: string;
}

const HOLDER = `
  SELECT p.tenant_id AS tenant, p.id, p.name, p.role, k.id AS token, k.scope, t.status,
    coalesce(p.email, iif(EXISTS (SELECT 1 FROM principals
      WHERE email = k.person AND tenant_id = k.tenant_id AND (status <> 'active' OR role = 'viewer')),
      NULL, k.person)) AS person
  FROM tokens k JOIN principals p ON p.tenant_id = k.tenant_id AND p.id = k.principal_id
    JOIN tenants t ON t.id = p.tenant_id
  WHERE k.hash = ?1 AND p.status = 'active' AND k.revoked_at IS NULL
    AND (k.expires_at IS NULL OR k.expires_at > ?2)`;

const COMMAND = `id, operation, state, terms ->> 'risk' AS risk, target, request ->> 'reason' AS reason,
  requested_by, requester ->> 'name' AS name, requester ->> 'role' AS role, requested_at, finished_at, failure`;

const RECEIPTS = `(SELECT json_group_array(json_array(number, at, kind))
  FROM (SELECT * FROM receipts INDEXED BY receipts_by_command
    WHERE tenant_id = c.tenant_id AND command_id = c.id ORDER BY number LIMIT 100)) AS receipts`;

const BY_IDS = "FROM commands c WHERE tenant_id = ?1 AND id IN (SELECT value FROM json_each(?2))";

/** Fails, and so rolls its batch back, on any of the conditions under which the gateway refuses. */
const FLAG_GUARD = `SELECT json_type('0', CASE
  WHEN NOT EXISTS (SELECT 1 FROM principals WHERE tenant_id = ?1 AND id = ?2 AND role = ?3 AND status = 'active')
    OR EXISTS (SELECT 1 FROM tokens WHERE tenant_id = ?1 AND id = ?4 AND revoked_at IS NOT NULL) THEN 'authority'
  WHEN (SELECT status <> 'ACTIVE' OR frozen FROM tenants WHERE id = ?1) THEN 'suspended or frozen'
  WHEN ?7 AND EXISTS (SELECT 1 FROM feature_flags WHERE tenant_id = ?1 AND key = ?5 AND enabled) <> ?6
    THEN 'second person'
  WHEN EXISTS (SELECT 1 FROM locks WHERE tenant_id = ?1 AND target = 'flag:' || ?5) THEN 'locked'
  ELSE '$' END)`;

const RECEIPT = `INSERT INTO receipts (tenant_id, number, kind, actor_id, at, body)
  VALUES (?1, (SELECT coalesce(max(number), 0) + 1 FROM receipts WHERE tenant_id = ?1), 'set-flag', ?2, ?3, ?4)`;

const FLAG = `INSERT INTO feature_flags (tenant_id, key, enabled, updated_at) VALUES (?1, ?2, ?3, ?4)
  ON CONFLICT DO UPDATE SET enabled = ?3, updated_at = ?4`;

const encoder = new TextEncoder();

const time = (ms: number | null) => (ms === null ? null : new Date(ms).toISOString().replace(/\.?0+Z$/, "Z"));

/** Null for a request that has no credential. */
export async function identify({ DB }: Env, request: Request): Promise<Caller | null> {
  const authorization = request.headers.get("authorization");
  if (authorization === null) return null;
  const token = /^Bearer (mnm_[0-9a-f]{64})$/.exec(authorization)?.[1];
  if (!token) throw new Error("the token is malformed");
  const hash = new Uint8Array(await crypto.subtle.digest("SHA-256", encoder.encode(token))).toHex();
  const caller = await DB.prepare(HOLDER).bind(hash, Date.now()).first<Caller>();
  if (!caller) throw new Error("the token is unknown, expired or revoked");
  return caller;
}

function reader(caller: Caller | null): Caller {
  if (caller?.status !== "ACTIVE" || caller.scope === "alerts" || /executor|probe/.test(caller.role))
    throw new Error("the caller may not read");
  return caller;
}

const commandOf = (row) => ({
  id: row.id,
  operation: row.operation,
  state: row.state,
  risk: row.risk.toUpperCase(),
  target: row.target,
  reason: row.reason,
  requestedBy: { id: row.requested_by, name: row.name, role: row.role.toUpperCase() },
  requestedAt: time(row.requested_at),
  finishedAt: time(row.finished_at),
  failure: row.failure,
});

const receiptsOf = (row) => ({
  receipts: { nodes: JSON.parse(row.receipts).map(([number, at, kind]) => ({ number, at: time(at), kind })) },
});

function finderOf<Found>(columns: string, shape: (row: object) => Found) {
  const select = `SELECT ${columns} ${BY_IDS}`;
  return async ({ DB }: Env, caller: Caller | null, ids: readonly string[]) => {
    const { results } = await DB.prepare(select).bind(reader(caller).tenant, JSON.stringify(ids)).all();
    const found = new Map(results.map((row) => [row.id, shape(row)]));
    return ids.map((id) => found.get(id) ?? new Error(`there is no command ${id}`));
  };
}

export const findCommands = finderOf(COMMAND, commandOf);
export const findReceipts = finderOf(`id, ${RECEIPTS}`, receiptsOf);

/** The receipts come in the same statement, which spares a round trip. */
export async function listCommands({ DB }: Env, caller: Caller | null, first: number) {
  if (first < 1 || first > 100) throw new Error("the page size must be from 1 to 100");
  const select = `SELECT ${COMMAND}, ${RECEIPTS}, recency FROM commands c WHERE tenant_id = ?1 ORDER BY recency LIMIT ?2`;
  const { tenant } = reader(caller);
  const { results } = await DB.prepare(select)
    .bind(tenant, first + 1)
    .all();
  const rows = results.slice(0, first);
  const endCursor = rows.length > 0 ? encoder.encode(`commands:${rows.at(-1).recency}`).toHex() : null;
  return {
    nodes: rows.map((row) => Object.assign(commandOf(row), receiptsOf(row))),
    pageInfo: { hasNextPage: results.length > first, endCursor },
  };
}

export async function setFlag(env: Env, caller: Caller | null, key: string, enabled: boolean) {
  const { tenant, id, name, person, role, token, scope } = reader(caller);
  if (role !== "admin" || scope !== "full") throw new Error("the caller may not administer");
  if (!/^[a-z0-9][a-z0-9._-]{0,63}$/.test(key)) throw new Error("the key is malformed");
  const needsSecond = await needsSecondPerson(env, tenant);

  const now = Date.now();
  const at = time(now);
  // Its keys are in order, which makes this the canonical form.
  const receipt = JSON.stringify({
    actor: { id, name, person, role, token },
    at,
    format: 1,
    step: { enabled, key, kind: "set-flag" },
    tenantId: tenant,
  });
  await env.DB.batch([
    env.DB.prepare(FLAG_GUARD).bind(tenant, id, role, token, key, +enabled, +needsSecond),
    env.DB.prepare(RECEIPT).bind(tenant, id, now, receipt),
    env.DB.prepare(FLAG).bind(tenant, key, +enabled, now),
  ]);
  return { key, enabled, updatedAt: at };
}

async function needsSecondPerson({ DB, MNEMOSE_PROFILE }: Env, tenant: string): Promise<boolean> {
  if (MNEMOSE_PROFILE === "prod") return true;
  const select = "SELECT document FROM catalogs WHERE tenant_id = ?1 ORDER BY version DESC LIMIT 1";
  const document = await DB.prepare(select).bind(tenant).first<string>("document");
  const { policies = [] } = JSON.parse(document ?? "{}");
  return policies.some(
    ({ environment, operation, approvers }) =>
      environment === "mnemose" && (operation ?? "flag.set") === "flag.set" && approvers > 0,
  );
}
