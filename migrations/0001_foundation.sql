-- Times are milliseconds since the Unix epoch. Every row is keyed by its tenant.

CREATE TABLE tenants (
  id            TEXT NOT NULL PRIMARY KEY,
  slug          TEXT NOT NULL UNIQUE,
  name          TEXT NOT NULL,
  status        TEXT NOT NULL,
  tier          TEXT NOT NULL,
  frozen        INTEGER NOT NULL DEFAULT 0 CHECK (frozen IN (0, 1)),
  -- The email address of the person who registered it, if one did.
  registered_by TEXT UNIQUE,
  created_at    INTEGER NOT NULL
) STRICT;

-- One row, the system tenant's. It is written with the rest of the seed, so it means "seeded".
CREATE TABLE installation (
  tenant_id      TEXT NOT NULL PRIMARY KEY REFERENCES tenants (id),
  initialized_at INTEGER NOT NULL
) STRICT;

-- A principal is known by an Access identity, or else only by its tokens. Then it has a sponsor, who
-- made it and saw its first token, unless it is the installer's.
CREATE TABLE principals (
  tenant_id     TEXT NOT NULL REFERENCES tenants (id),
  id            TEXT NOT NULL,
  name          TEXT NOT NULL,
  role          TEXT NOT NULL,
  status        TEXT NOT NULL DEFAULT 'active',
  email         TEXT,
  service_token TEXT,
  sponsor_id    TEXT,
  -- For a service token, the Access identity of whoever added it, whom it counts as.
  person        TEXT,
  created_at    INTEGER NOT NULL,
  PRIMARY KEY (tenant_id, id),
  UNIQUE (email, tenant_id),
  UNIQUE (service_token, tenant_id)
) STRICT;

CREATE INDEX principals_by_age ON principals (tenant_id, printf('%015d', created_at) || id);

-- A revoked token keeps its row, so that seeding it again cannot revive it.
CREATE TABLE tokens (
  tenant_id    TEXT NOT NULL,
  id           TEXT NOT NULL,
  hash         TEXT NOT NULL UNIQUE,
  principal_id TEXT NOT NULL,
  name         TEXT NOT NULL,
  scope        TEXT NOT NULL,
  -- For a login, the token that made it. The two are revoked together.
  parent_id    TEXT,
  -- The Access identity of whoever made it and so has seen it, whom it counts as.
  person       TEXT,
  created_at   INTEGER NOT NULL,
  expires_at   INTEGER,
  revoked_at   INTEGER,
  PRIMARY KEY (tenant_id, id),
  FOREIGN KEY (tenant_id, principal_id) REFERENCES principals (tenant_id, id)
) STRICT;

CREATE INDEX tokens_by_age ON tokens (tenant_id, printf('%015d', created_at) || id);

CREATE INDEX tokens_by_principal ON tokens (tenant_id, principal_id);

CREATE TRIGGER tokens_are_never_deleted BEFORE DELETE ON tokens
BEGIN
  SELECT RAISE(ABORT, 'a token keeps its row: set revoked_at instead');
END;

CREATE TABLE sessions (
  tenant_id  TEXT NOT NULL,
  id         TEXT NOT NULL,
  token_id   TEXT NOT NULL,
  -- The digest of a one-time code, until a browser claims the session with it.
  code       TEXT UNIQUE,
  created_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL,
  PRIMARY KEY (tenant_id, id),
  FOREIGN KEY (tenant_id, token_id) REFERENCES tokens (tenant_id, id)
) STRICT;

-- The marketplace. Its rows are the system tenant's.
CREATE TABLE listings (
  tenant_id   TEXT NOT NULL REFERENCES tenants (id),
  key         TEXT NOT NULL UNIQUE,
  kind        TEXT NOT NULL,
  provider    TEXT NOT NULL,
  name        TEXT NOT NULL,
  description TEXT NOT NULL,
  PRIMARY KEY (tenant_id, key)
) STRICT;

-- The listings that a tenant has installed.
CREATE TABLE artifacts (
  tenant_id    TEXT NOT NULL REFERENCES tenants (id),
  key          TEXT NOT NULL,
  status       TEXT NOT NULL,
  installed_at INTEGER NOT NULL,
  PRIMARY KEY (tenant_id, key)
) STRICT;

CREATE TABLE cloud_projects (
  tenant_id    TEXT NOT NULL,
  id           TEXT NOT NULL,
  provider     TEXT NOT NULL,
  project_id   TEXT NOT NULL,
  artifact_key TEXT NOT NULL,
  created_at   INTEGER NOT NULL,
  PRIMARY KEY (tenant_id, id),
  UNIQUE (tenant_id, provider, project_id),
  FOREIGN KEY (tenant_id, artifact_key) REFERENCES artifacts (tenant_id, key)
) STRICT;

CREATE INDEX cloud_projects_by_age ON cloud_projects (tenant_id, printf('%015d', created_at) || id);

CREATE TABLE feature_flags (
  tenant_id  TEXT NOT NULL REFERENCES tenants (id),
  key        TEXT NOT NULL,
  enabled    INTEGER NOT NULL CHECK (enabled IN (0, 1)),
  updated_at INTEGER NOT NULL,
  PRIMARY KEY (tenant_id, key)
) STRICT;

-- Every version that was applied. The document is JSON and names its own format.
CREATE TABLE catalogs (
  tenant_id  TEXT NOT NULL REFERENCES tenants (id),
  version    INTEGER NOT NULL,
  document   TEXT NOT NULL,
  applied_at INTEGER NOT NULL,
  PRIMARY KEY (tenant_id, version)
) STRICT;

-- Each may be sent only to its origin. `sealed` is a nonce and a ciphertext, in hex.
CREATE TABLE secrets (
  tenant_id TEXT NOT NULL REFERENCES tenants (id),
  name      TEXT NOT NULL,
  origin    TEXT NOT NULL,
  format    INTEGER NOT NULL,
  key_id    TEXT NOT NULL,
  sealed    TEXT NOT NULL,
  set_at    INTEGER NOT NULL,
  PRIMARY KEY (tenant_id, name)
) STRICT;

-- Changes that loosen the rules and wait for a second person. Making the change removes the row.
CREATE TABLE proposals (
  tenant_id     TEXT NOT NULL REFERENCES tenants (id),
  id            TEXT NOT NULL,
  digest        TEXT NOT NULL,
  summary       TEXT NOT NULL,
  details       TEXT NOT NULL,
  proposer      TEXT NOT NULL,
  countersigner TEXT NOT NULL DEFAULT 'null',
  created_at    INTEGER NOT NULL,
  expires_at    INTEGER NOT NULL,
  PRIMARY KEY (tenant_id, id)
) STRICT;

CREATE TABLE commands (
  tenant_id        TEXT NOT NULL,
  id               TEXT NOT NULL,
  format           INTEGER NOT NULL,
  -- What was asked for, what the catalog made of it and who asked, as JSON. Never updated.
  request          TEXT NOT NULL,
  terms            TEXT NOT NULL,
  requester        TEXT NOT NULL,
  requested_at     INTEGER NOT NULL,
  -- Taken from those, for searches.
  recency          TEXT NOT NULL,
  operation        TEXT NOT NULL,
  target           TEXT,
  requested_by     TEXT NOT NULL,
  idempotency_key  TEXT,
  -- Likewise, for autonomy. NULL for a read.
  environment      TEXT,
  operation_digest TEXT,
  target_digest    TEXT,
  input_digest     TEXT,
  -- Where it stands. Each version has exactly one receipt.
  version          INTEGER NOT NULL,
  state            TEXT NOT NULL,
  gate             TEXT NOT NULL,
  licensed         INTEGER NOT NULL DEFAULT 0,
  expires_at       INTEGER,
  attempts         INTEGER NOT NULL DEFAULT 0,
  attempt_id       TEXT,
  lease_expires_at INTEGER,
  failure          TEXT,
  started_at       INTEGER,
  finished_at      INTEGER,
  -- When the sweep takes it for stalled (NULL: never), and how often it has since the last version.
  due_at           INTEGER,
  resends          INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (tenant_id, id),
  FOREIGN KEY (tenant_id, requested_by) REFERENCES principals (tenant_id, id)
) STRICT;

CREATE UNIQUE INDEX commands_by_idempotency_key ON commands (tenant_id, requested_by, idempotency_key)
  WHERE idempotency_key IS NOT NULL;

CREATE INDEX commands_due ON commands (due_at) WHERE due_at IS NOT NULL;

CREATE INDEX commands_by_recency ON commands (tenant_id, recency);

CREATE INDEX commands_by_state ON commands (tenant_id, state, recency);

CREATE INDEX commands_by_operation ON commands (tenant_id, operation, recency);

CREATE INDEX commands_by_target ON commands (tenant_id, target, recency) WHERE target IS NOT NULL;

CREATE INDEX commands_in_line ON commands (tenant_id, target, requested_at)
  WHERE state = 'APPROVED' AND environment IS NOT NULL;

CREATE INDEX commands_by_run ON commands (tenant_id, operation, environment, licensed, started_at)
  WHERE environment IS NOT NULL;

-- The one command that may change each target.
CREATE TABLE locks (
  tenant_id  TEXT NOT NULL,
  target     TEXT NOT NULL,
  command_id TEXT NOT NULL,
  PRIMARY KEY (tenant_id, target),
  FOREIGN KEY (tenant_id, command_id) REFERENCES commands (tenant_id, id)
) STRICT;

-- Where nothing runs unattended until a run that a person approved has verified.
CREATE TABLE suspensions (
  tenant_id   TEXT NOT NULL REFERENCES tenants (id),
  operation   TEXT NOT NULL,
  environment TEXT NOT NULL,
  cause       TEXT NOT NULL,
  since       INTEGER NOT NULL,
  PRIMARY KEY (tenant_id, operation, environment)
) STRICT;

-- What the runner saw. The document lies in the reports bucket, under its digest.
CREATE TABLE evidence (
  tenant_id  TEXT NOT NULL,
  command_id TEXT NOT NULL,
  position   INTEGER NOT NULL,
  phase      TEXT NOT NULL,
  digest     TEXT NOT NULL,
  is_late    INTEGER NOT NULL,
  PRIMARY KEY (tenant_id, command_id, position),
  FOREIGN KEY (tenant_id, command_id) REFERENCES commands (tenant_id, id)
) STRICT;

-- The body is canonical JSON (RFC 8785) and names its own format. The unique version is what makes
-- the loser of a race roll back.
CREATE TABLE receipts (
  tenant_id       TEXT NOT NULL REFERENCES tenants (id),
  number          INTEGER NOT NULL,
  command_id      TEXT,
  command_version INTEGER,
  -- Taken from the body, for searches.
  kind            TEXT NOT NULL,
  actor_id        TEXT,
  at              INTEGER NOT NULL,
  body            TEXT NOT NULL,
  PRIMARY KEY (tenant_id, number),
  FOREIGN KEY (tenant_id, command_id) REFERENCES commands (tenant_id, id)
) STRICT;

CREATE UNIQUE INDEX receipts_by_command ON receipts (tenant_id, command_id, command_version)
  WHERE command_id IS NOT NULL;

CREATE INDEX receipts_by_kind ON receipts (tenant_id, kind, number);

CREATE INDEX receipts_by_actor ON receipts (tenant_id, actor_id, number) WHERE actor_id IS NOT NULL;

CREATE INDEX receipts_by_time ON receipts (tenant_id, at, number);

CREATE TRIGGER receipts_are_never_updated BEFORE UPDATE ON receipts
BEGIN
  SELECT RAISE(ABORT, 'receipts are append-only');
END;

CREATE TRIGGER receipts_are_never_deleted BEFORE DELETE ON receipts
BEGIN
  SELECT RAISE(ABORT, 'receipts are append-only');
END;

-- The document is signed JSON and names its own format. It is published once the reports bucket has it.
CREATE TABLE checkpoints (
  tenant_id    TEXT NOT NULL REFERENCES tenants (id),
  number       INTEGER NOT NULL,
  document     TEXT NOT NULL,
  -- The chain's head one receipt earlier, with which the sealer checks that receipt again.
  head_before  TEXT NOT NULL,
  is_published INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (tenant_id, number)
) STRICT;

-- The tenants that wait for the sealer, so that an idle run reads nothing.
CREATE TABLE unsealed (
  tenant_id TEXT NOT NULL PRIMARY KEY REFERENCES tenants (id),
  turn      INTEGER NOT NULL,
  -- Why the sealer refuses to go on.
  fault     TEXT
) STRICT;

CREATE TRIGGER receipts_wait_to_be_sealed AFTER INSERT ON receipts
WHEN NOT EXISTS (SELECT 1 FROM unsealed WHERE tenant_id = new.tenant_id)
BEGIN
  INSERT INTO unsealed (tenant_id, turn) SELECT new.tenant_id, coalesce(max(turn), 0) + 1 FROM unsealed;
END;

-- The outbox: an event is committed with its cause, and sent until it is delivered.
CREATE TABLE events (
  tenant_id    TEXT NOT NULL,
  id           TEXT NOT NULL,
  kind         TEXT NOT NULL,
  command_id   TEXT,
  summary      TEXT,
  created_at   INTEGER NOT NULL,
  delivered_at INTEGER,
  due_at       INTEGER,
  resends      INTEGER NOT NULL DEFAULT 0,
  -- It needs a person, and not every notification has had it.
  notifying    INTEGER NOT NULL DEFAULT 0,
  -- After a try, the names of the notifications that it failed for, as a JSON array.
  untold       TEXT,
  -- Until then, one consumer is posting it.
  leased_until INTEGER,
  PRIMARY KEY (tenant_id, id),
  FOREIGN KEY (tenant_id, command_id) REFERENCES commands (tenant_id, id)
) STRICT;

CREATE INDEX events_by_command ON events (tenant_id, command_id, created_at);

CREATE INDEX events_due ON events (due_at) WHERE due_at IS NOT NULL;

CREATE INDEX events_untold ON events (tenant_id, due_at, created_at) WHERE untold IS NOT NULL;

-- Queue messages that could not be handled. They may name anything, so there is no foreign key,
-- and may hold anything, secrets included, so only the body's digest is kept.
CREATE TABLE dead_letters (
  tenant_id    TEXT NOT NULL,
  queue        TEXT NOT NULL,
  message_id   TEXT NOT NULL,
  -- 'command' or 'event', if the message is Mnemose's own.
  subject_kind TEXT,
  subject_id   TEXT,
  cause        TEXT NOT NULL,
  body_digest  TEXT,
  recorded_at  INTEGER NOT NULL,
  PRIMARY KEY (tenant_id, queue, message_id)
) STRICT;

CREATE INDEX dead_letters_by_recency
  ON dead_letters (tenant_id, printf('%015d', 999999999999999 - recorded_at) || queue || ' ' || message_id);

-- Scratch rows of the installer's read-and-write check.
CREATE TABLE probes (
  tenant_id  TEXT NOT NULL REFERENCES tenants (id),
  id         TEXT NOT NULL,
  nonce      TEXT NOT NULL,
  written_at INTEGER NOT NULL,
  PRIMARY KEY (tenant_id, id)
) STRICT;
