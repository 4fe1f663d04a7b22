CREATE TABLE incidents (
  tenant_id    TEXT NOT NULL REFERENCES tenants (id),
  id           TEXT NOT NULL,
  format       INTEGER NOT NULL,
  recency      TEXT NOT NULL,
  -- What was seen. `starts_at` is by the sender's clock.
  fingerprint  TEXT NOT NULL,
  alert        TEXT NOT NULL,
  starts_at    INTEGER,
  repeats      INTEGER NOT NULL,
  opened_at    INTEGER NOT NULL,
  last_seen_at INTEGER NOT NULL,
  cleared_at   INTEGER,
  -- What was decided, as JSON. A decision holds only if the version is still the one that it read.
  course       TEXT NOT NULL DEFAULT '{}',
  version      INTEGER NOT NULL DEFAULT 1,
  closed_at    INTEGER,
  -- Until it closes, or a later spell of its alert takes its place.
  is_current   INTEGER NOT NULL DEFAULT 1,
  due_at       INTEGER,
  resends      INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (tenant_id, id)
) STRICT;

-- This is what folds an alert's repeats into one incident.
CREATE UNIQUE INDEX incidents_open ON incidents (tenant_id, fingerprint) WHERE is_current;

CREATE INDEX incidents_by_alert ON incidents (tenant_id, fingerprint, opened_at);

CREATE INDEX incidents_by_recency ON incidents (tenant_id, recency);

CREATE INDEX incidents_due ON incidents (due_at) WHERE due_at IS NOT NULL;

-- One row for each schedule in the catalog.
CREATE TABLE schedules (
  tenant_id       TEXT NOT NULL REFERENCES tenants (id),
  id              TEXT NOT NULL,
  name            TEXT NOT NULL,
  -- Its cron and time zone, from which `next_at` was worked out.
  timing          TEXT NOT NULL,
  next_at         INTEGER,
  command_id      TEXT,
  skipped_because TEXT,
  due_at          INTEGER,
  resends         INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (tenant_id, id)
) STRICT;

CREATE INDEX schedules_due ON schedules (due_at) WHERE due_at IS NOT NULL;

-- One row for each tenant that has health checks, so that a round of them is one write.
CREATE TABLE health (
  tenant_id TEXT NOT NULL PRIMARY KEY REFERENCES tenants (id),
  format    INTEGER NOT NULL,
  -- JSON: each check's latest result, by its name.
  results   TEXT NOT NULL DEFAULT '{}',
  -- Counts the rounds that were begun, so that one which was overtaken is dropped.
  round     INTEGER NOT NULL DEFAULT 0,
  begun_at  INTEGER NOT NULL DEFAULT 0
) STRICT;
