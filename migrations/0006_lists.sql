-- What keeps each list's cost apart from the length of the history. A ping writes to none of it.

DROP INDEX principals_by_age;

CREATE INDEX principals_by_age ON principals (tenant_id, printf('%015d', created_at) || id)
  WHERE status <> 'removed';

CREATE INDEX principals_by_name ON principals (tenant_id, name);

DROP INDEX tokens_by_principal;

CREATE INDEX tokens_by_principal ON tokens (tenant_id, principal_id, printf('%015d', created_at) || id);

CREATE INDEX commands_unresolved ON commands (tenant_id, recency)
  WHERE state = 'INTERRUPTED' AND gate ->> 'resolution' IS NULL;

-- The two tables below count finished commands. Triggers keep them, so that they stay true while an
-- earlier release serves. A command is inserted unfinished, and its final state never changes.

-- By the day of the request, in UTC, and without pings.
CREATE TABLE daily_outcomes (
  tenant_id TEXT NOT NULL,
  day       TEXT NOT NULL,
  state     TEXT NOT NULL,
  commands  INTEGER NOT NULL,
  PRIMARY KEY (tenant_id, day, state)
) STRICT;

INSERT INTO daily_outcomes
SELECT tenant_id, date(requested_at / 1000, 'unixepoch'), state, count(*) FROM commands
WHERE finished_at IS NOT NULL AND operation <> 'system.ping' GROUP BY 1, 2, 3;

CREATE TRIGGER commands_count_by_day AFTER UPDATE OF finished_at ON commands
WHEN old.finished_at IS NULL AND new.finished_at IS NOT NULL AND new.operation <> 'system.ping'
BEGIN
  INSERT INTO daily_outcomes VALUES (new.tenant_id, date(new.requested_at / 1000, 'unixepoch'), new.state, 1)
  ON CONFLICT DO UPDATE SET commands = commands + 1;
END;

-- By the declaration that they ran under, and without reads.
CREATE TABLE track_records (
  tenant_id        TEXT NOT NULL,
  operation        TEXT NOT NULL,
  environment      TEXT NOT NULL,
  operation_digest TEXT NOT NULL,
  licensed         INTEGER NOT NULL,
  state            TEXT NOT NULL,
  commands         INTEGER NOT NULL,
  PRIMARY KEY (tenant_id, operation, environment, operation_digest, licensed, state)
) STRICT;

INSERT INTO track_records
SELECT tenant_id, operation, environment, operation_digest, licensed, state, count(*) FROM commands
WHERE finished_at IS NOT NULL AND environment IS NOT NULL GROUP BY 1, 2, 3, 4, 5, 6;

CREATE TRIGGER commands_count_by_declaration AFTER UPDATE OF finished_at ON commands
WHEN old.finished_at IS NULL AND new.finished_at IS NOT NULL AND new.environment IS NOT NULL
BEGIN
  INSERT INTO track_records
  VALUES (new.tenant_id, new.operation, new.environment, new.operation_digest, new.licensed, new.state, 1)
  ON CONFLICT DO UPDATE SET commands = commands + 1;
END;
