-- An executor is a member with that role, once it has enrolled.
CREATE TABLE executors (
  tenant_id       TEXT NOT NULL,
  id              TEXT NOT NULL,
  -- The age recipient that secrets are sealed to. Never updated.
  public_key      TEXT NOT NULL,
  version         TEXT NOT NULL,
  ansible_version TEXT NOT NULL,
  seen_at         INTEGER NOT NULL,
  online_until    INTEGER NOT NULL,
  PRIMARY KEY (tenant_id, id),
  FOREIGN KEY (tenant_id, id) REFERENCES principals (tenant_id, id)
) STRICT;

ALTER TABLE commands ADD COLUMN on_executor INTEGER NOT NULL DEFAULT 0;

-- Empty while there is nothing to do, so that an idle executor's polls read nothing.
CREATE INDEX commands_for_executors ON commands (tenant_id, requested_at)
  WHERE on_executor = 1 AND state IN ('REQUESTED', 'APPROVED');

-- The attempts whose executor owes a report on `phase`. Its last report removes the row.
CREATE TABLE jobs (
  tenant_id   TEXT NOT NULL,
  attempt_id  TEXT NOT NULL,
  command_id  TEXT NOT NULL,
  executor_id TEXT NOT NULL,
  phase       TEXT NOT NULL,
  -- JSON that names its own format.
  orders      TEXT NOT NULL,
  log         TEXT NOT NULL DEFAULT '',
  log_offset  INTEGER NOT NULL DEFAULT 0,
  heard_at    INTEGER,
  PRIMARY KEY (tenant_id, attempt_id),
  FOREIGN KEY (tenant_id, command_id) REFERENCES commands (tenant_id, id),
  FOREIGN KEY (tenant_id, executor_id) REFERENCES executors (tenant_id, id)
) STRICT;

-- What each server last showed to a drift audit, or to a read that keeps its result.
CREATE TABLE readings (
  tenant_id   TEXT NOT NULL,
  server      TEXT NOT NULL,
  operation   TEXT NOT NULL,
  -- The operation's digest at the time.
  basis       TEXT NOT NULL,
  status      TEXT NOT NULL,
  data        TEXT NOT NULL,
  cause       TEXT,
  command_id  TEXT NOT NULL,
  observed_at INTEGER NOT NULL,
  PRIMARY KEY (tenant_id, server, operation),
  FOREIGN KEY (tenant_id, command_id) REFERENCES commands (tenant_id, id)
) STRICT;
