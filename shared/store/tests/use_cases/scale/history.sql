-- Adds commands `from` to `to` (exclusive) of a history of `total`, one a second, that ends at `now`. Those
-- and `tenant` are the fields of ?1. Each is a copy of the finished ping `model`, with its five receipts,
-- and all other tables that grow with use grow in step. Nothing here is chained or signed.
--
-- The oldest 20 differ in all that a search can ask for: `leaver` asked to run `retired` on `gone`.
CREATE TABLE filling AS
WITH RECURSIVE
  series (n) AS (SELECT ?1 ->> 'from' UNION ALL SELECT n + 1 FROM series WHERE n + 1 < ?1 ->> 'to'),
  aged AS (SELECT n, (?1 ->> 'total') - n AS age FROM series),
  timed AS (SELECT *, (?1 ->> 'now') - age * 1000 AS time, printf('11111111-0000-4000-8000-%012d', n) AS id FROM aged)
SELECT ?1 ->> 'tenant' AS tenant, ?1 ->> 'model' AS model, n, id, time,
  printf('%015d', 999999999999999 - time) || id AS recency,
  (SELECT max(number) FROM receipts WHERE tenant_id = ?1 ->> 'tenant') + (n - (?1 ->> 'from')) * 5 AS receipts,
  iif(n < 20, 'retired', iif(age % 2, 'scale', 'flag.set')) AS operation,
  iif(n < 20, 'gone', iif(age / 2 % 2, 'web', 'api')) AS target,
  iif(n < 20, '11111111-0000-4000-8000-000000000000', '11111111-0000-4000-8000-000000000020') AS requester,
  iif(n < 20, iif(n < 10, 'REJECTED', 'INTERRUPTED'), '["VERIFIED", "FAILED", "INTERRUPTED"]' ->> (age % 3)) AS state
FROM timed;

INSERT INTO principals (tenant_id, id, name, role, status, created_at)
SELECT tenant, id, iif(n = 0, 'leaver', iif(n = 20, 'regular', 'member ' || n)), 'operator',
  iif(n = 20, 'active', 'removed'), time
FROM filling WHERE n % 20 = 0;

INSERT INTO tokens (tenant_id, id, hash, principal_id, name, scope, created_at, revoked_at)
SELECT tenant, id, id, requester, 'login', 'request', time, time FROM filling WHERE n % 20 = 0;

INSERT INTO commands (tenant_id, id, format, request, terms, requester, requested_at, recency, operation, target,
                      requested_by, environment, operation_digest, version, state, gate)
SELECT tenant, f.id, format, json_set(request, '$.operation', f.operation), terms, c.requester, time, f.recency,
  f.operation, f.target, f.requester, 'staging', ?1 ->> 'digest', version, f.state,
  iif(n >= 20 AND f.state = 'INTERRUPTED',
    json_set(gate, '$.resolution', json_object('by', json(c.requester), 'at', '2026-01-01T00:00:00Z')), gate)
FROM filling f CROSS JOIN commands c ON c.tenant_id = tenant AND c.id = model;

UPDATE commands SET finished_at = requested_at WHERE (tenant_id, id) IN (SELECT tenant, id FROM filling);

INSERT INTO receipts (tenant_id, number, command_id, command_version, kind, actor_id, at, body)
SELECT tenant, receipts + command_version, id, command_version, iif(n < 20 AND command_version = 5, 'reject', kind),
  iif(actor_id IS NULL, NULL, requester), time, replace(body, model, id)
FROM filling CROSS JOIN receipts r INDEXED BY receipts_by_command ON r.tenant_id = tenant AND r.command_id = model;

INSERT INTO events (tenant_id, id, kind, command_id, created_at, delivered_at)
SELECT tenant, id, 'command.finished', id, time, time FROM filling;

INSERT INTO evidence (tenant_id, command_id, position, phase, digest, is_late)
SELECT tenant, id, position, phase, digest, is_late
FROM filling CROSS JOIN evidence e ON e.tenant_id = tenant AND e.command_id = model;

INSERT INTO checkpoints (tenant_id, number, document, head_before, is_published)
SELECT tenant, receipts + 5,
  json_object('format', 1, 'tenantId', tenant, 'previous', 0, 'number', receipts + 5, 'head', '',
    'sealedAt', '2026-01-01T00:00:00Z', 'keyId', '', 'signature', ''), '', 1
FROM filling WHERE n % 20 = 19 ON CONFLICT DO NOTHING;

DELETE FROM unsealed WHERE tenant_id = ?1 ->> 'tenant';

INSERT INTO incidents (tenant_id, id, format, recency, fingerprint, alert, repeats, opened_at, last_seen_at, course,
                       closed_at, is_current)
SELECT tenant, id, 1, recency, id, '{"sender":"grafana","labels":{"alertname":"Slow"},"annotations":{}}', 0, time, time,
  iif(n = 0, '{}', '{"state":"CLOSED"}'), iif(n = 0, NULL, time), n = 0
FROM filling WHERE n % 20 = 0;

INSERT INTO dead_letters (tenant_id, queue, message_id, subject_kind, subject_id, cause, recorded_at)
SELECT tenant, 'commands', id, 'command', id, 'it was given up', time FROM filling WHERE n % 20 = 0;

INSERT INTO deployments (tenant_id, name, format, record, text, revision, stage, since)
SELECT tenant, 'shop', 1, '{}', '', 1, '', time FROM filling WHERE n = 0;

INSERT INTO backups (tenant_id, id, deployment, state, sha256, bytes, copy, tables, rows, taken_at, recency)
SELECT tenant, id, 'shop', 'VERIFIED', '', 1, '', 1, 1, time, recency FROM filling WHERE n % 20 = 0;

DROP TABLE filling
