-- Whom the tenant's tokens are exchanged for: an AWS role, or a GCP service account and the provider of
-- a workload identity pool. A delegation with neither is only a record.
ALTER TABLE cloud_projects ADD act_as TEXT;
ALTER TABLE cloud_projects ADD identity_provider TEXT;

-- The keys of the OIDC issuer. A private key derives from the install key and the row's salt together,
-- so neither the database nor the install key alone can sign.
CREATE TABLE issuer_keys (
  tenant_id       TEXT NOT NULL REFERENCES tenants (id),
  -- The id of the install key that it derives from.
  install_key     TEXT NOT NULL,
  -- Of those that are not retired, the lowest signs and the other is published ahead of its turn.
  number          INTEGER NOT NULL,
  salt            TEXT NOT NULL,
  -- The public key, as a JWK.
  public          TEXT NOT NULL,
  -- Made of those two with the install key, so that whoever can write here cannot publish a key of their own.
  voucher         TEXT NOT NULL,
  created_at      INTEGER NOT NULL,
  -- Set when it is retired.
  published_until INTEGER,
  PRIMARY KEY (tenant_id, install_key, number)
) STRICT;
