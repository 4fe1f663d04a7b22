-- Intent. Only a command that has passed the gate changes a row, and none is ever removed.
CREATE TABLE deployments (
  tenant_id      TEXT NOT NULL REFERENCES tenants (id),
  name           TEXT NOT NULL,
  -- Of the JSON in this row.
  format         INTEGER NOT NULL,
  record         TEXT NOT NULL,
  -- The record's file, as it was approved.
  text           TEXT NOT NULL,
  revision       INTEGER NOT NULL,
  stage          TEXT NOT NULL,
  since          INTEGER NOT NULL,
  -- Its stage or its release may not be true of its servers, until a step shows that they are.
  is_in_doubt    INTEGER NOT NULL DEFAULT 0,
  -- The record that its servers were last brought to. While it is planned, one that they may have in part.
  provisioned    TEXT NOT NULL DEFAULT 'null',
  releases       TEXT NOT NULL DEFAULT '[]',
  retained_until INTEGER,
  -- Where this text has been committed.
  branch         TEXT,
  pull_request   TEXT,
  -- The servers of a provisioning that failed, until one verifies.
  touched        TEXT NOT NULL DEFAULT '[]',
  PRIMARY KEY (tenant_id, name)
) STRICT;

CREATE TABLE backups (
  tenant_id   TEXT NOT NULL,
  -- That of the command that took it.
  id          TEXT NOT NULL,
  deployment  TEXT NOT NULL,
  state       TEXT NOT NULL,
  sha256      TEXT NOT NULL,
  bytes       INTEGER NOT NULL,
  copy        TEXT NOT NULL,
  tables      INTEGER NOT NULL,
  rows        INTEGER NOT NULL,
  taken_at    INTEGER NOT NULL,
  -- Sorts from newest to oldest.
  recency     TEXT NOT NULL,
  verified_at INTEGER,
  cause       TEXT,
  PRIMARY KEY (tenant_id, id),
  FOREIGN KEY (tenant_id, deployment) REFERENCES deployments (tenant_id, name)
) STRICT;

CREATE INDEX backups_by_recency ON backups (tenant_id, deployment, recency);

-- Observation: the last that each server of a deployment has said. It has a row once its key is known.
CREATE TABLE sightings (
  tenant_id   TEXT NOT NULL,
  deployment  TEXT NOT NULL,
  server      TEXT NOT NULL,
  public_key  TEXT NOT NULL,
  -- By the server's clock. Each report must be later than the last, so none can be replayed.
  signed_at   INTEGER,
  received_at INTEGER,
  -- JSON that names its own format.
  sighting    TEXT NOT NULL DEFAULT 'null',
  logs        TEXT NOT NULL DEFAULT '[]',
  PRIMARY KEY (tenant_id, deployment, server),
  FOREIGN KEY (tenant_id, deployment) REFERENCES deployments (tenant_id, name)
) STRICT;
