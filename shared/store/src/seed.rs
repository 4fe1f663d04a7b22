//! The rows that an installation starts with.
//!
//! The seed is one batch that only adds what is absent, so it can be killed or repeated at any
//! point, and it leaves alone whatever users have changed since.

use jiff::Timestamp;
use mnemose_domain::{
    id::{PrincipalId, TokenId},
    system::{FEATURE_FLAGS, PROBE, ROOT, TENANT, TENANT_NAME, TENANT_SLUG},
    text::Email,
    token::TokenHash,
};
use serde::Deserialize;

use crate::{
    Database, Rows, Statement, StoreError, artifacts,
    database::{query, sql},
    row::{self, Millis},
};

#[derive(Debug, Clone)]
pub struct Seed {
    pub root_token: TokenHash,
    pub probe_token: TokenHash,
    /// Each is made an admin of the system tenant once. After that, the API decides.
    pub admins: Vec<Email>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TokenStanding {
    Absent,
    Active,
    Revoked,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Seeded {
    pub initialized_at: Option<Timestamp>,
    /// What [`apply`] would add, in plain words.
    pub missing: Vec<String>,
    pub root_token: TokenStanding,
    pub probe_token: TokenStanding,
}

/// Reads how much of the seed is in place.
pub async fn observe(db: &dyn Database, seed: &Seed) -> Result<Seeded, StoreError> {
    let principal = |id| sql!("SELECT id FROM principals WHERE tenant_id = ?1 AND id = ?2", TENANT, id);
    let token = |hash: &TokenHash| sql!("SELECT revoked_at FROM tokens WHERE hash = ?1", hash.as_str());
    let [installation, tenant, root, probe, root_token, probe_token, people] = query(
        db,
        [
            select_installation(),
            sql!("SELECT id FROM tenants WHERE id = ?1", TENANT),
            principal(ROOT),
            principal(PROBE),
            token(&seed.root_token),
            token(&seed.probe_token),
            sql!("SELECT email FROM principals WHERE tenant_id = ?1 AND email IS NOT NULL", TENANT),
        ],
    )
    .await?;

    let parts = [
        ("the system tenant", &tenant),
        ("the root user", &root),
        ("the root token", &root_token),
        ("the probe principal", &probe),
        ("the probe token", &probe_token),
        ("the feature flags and the time of installation", &installation),
    ];
    let mut missing: Vec<_> =
        parts.iter().filter(|(_, rows)| rows.is_empty()).map(|&(name, _)| name.into()).collect();
    let is_known = |admin: &Email| people.iter().any(|person| person["email"] == admin.as_str());
    missing.extend(
        seed.admins.iter().filter(|admin| !is_known(admin)).map(|admin| format!("the admin {admin}")),
    );
    Ok(Seeded {
        initialized_at: initialized_at(installation)?,
        missing,
        root_token: standing(root_token)?,
        probe_token: standing(probe_token)?,
    })
}

/// Adds what is missing, and gives the time at which the installation was first seeded.
pub async fn apply(db: &dyn Database, seed: &Seed, now: Timestamp) -> Result<Timestamp, StoreError> {
    let mut batch = statements(seed, now);
    batch.push(select_installation());
    let installation = db.batch(batch).await?.pop().unwrap_or_default();
    initialized_at(installation)?.ok_or_else(|| row::unreadable("the seed left no installation"))
}

/// The writes that [`apply`] makes.
pub fn statements(seed: &Seed, now: Timestamp) -> Vec<Statement> {
    let mut batch = vec![sql!(
        "INSERT INTO tenants (id, slug, name, status, tier, created_at)
         VALUES (?1, ?2, ?3, 'ACTIVE', 'ENTERPRISE', ?4) ON CONFLICT DO NOTHING",
        TENANT,
        TENANT_SLUG,
        TENANT_NAME,
        now,
    )];
    batch.extend([artifacts::publish_cloudflare(), artifacts::install_cloudflare(TENANT, now)]);
    batch.extend(principal(ROOT, "root", "admin", &seed.root_token, now));
    batch.extend(principal(PROBE, "probe", "probe", &seed.probe_token, now));
    batch.extend(seed.admins.iter().map(|admin| {
        sql!(
            "INSERT INTO principals (tenant_id, id, name, email, role, created_at)
             VALUES (?1, ?2, ?3, ?3, 'admin', ?4) ON CONFLICT DO NOTHING",
            TENANT,
            PrincipalId::derived_from(admin.as_str()),
            admin.as_str(),
            now,
        )
    }));
    // Only the first seed sets flags, so one that an admin has deleted stays deleted.
    batch.extend(FEATURE_FLAGS.map(|(key, enabled)| {
        sql!(
            "INSERT INTO feature_flags (tenant_id, key, enabled, updated_at)
             SELECT ?1, ?2, ?3, ?4 WHERE NOT EXISTS (SELECT 1 FROM installation) ON CONFLICT DO NOTHING",
            TENANT,
            key,
            enabled,
            now,
        )
    }));
    batch.push(sql!(
        "INSERT INTO installation (tenant_id, initialized_at) VALUES (?1, ?2) ON CONFLICT DO NOTHING",
        TENANT,
        now,
    ));
    batch
}

/// A principal and its token. A token not seen before revokes all earlier ones, since whoever had the
/// old one could have made more.
fn principal(id: PrincipalId, name: &str, role: &str, token: &TokenHash, now: Timestamp) -> [Statement; 3] {
    [
        sql!(
            "INSERT INTO principals (tenant_id, id, name, role, created_at)
             VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO NOTHING",
            TENANT,
            id,
            name,
            role,
            now,
        ),
        sql!(
            "UPDATE tokens SET revoked_at = ?4
             WHERE tenant_id = ?1 AND principal_id = ?2 AND revoked_at IS NULL
               AND NOT EXISTS (SELECT 1 FROM tokens WHERE hash = ?3)",
            TENANT,
            id,
            token.as_str(),
            now,
        ),
        sql!(
            "INSERT INTO tokens (tenant_id, principal_id, hash, created_at, id, name, scope)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, 'full') ON CONFLICT DO NOTHING",
            TENANT,
            id,
            token.as_str(),
            now,
            TokenId::derived_from(token.as_str()),
            name,
        ),
    ]
}

fn select_installation() -> Statement {
    sql!("SELECT initialized_at FROM installation WHERE tenant_id = ?1", TENANT)
}

fn initialized_at(rows: Rows) -> Result<Option<Timestamp>, StoreError> {
    #[derive(Deserialize)]
    struct Installation {
        initialized_at: Millis,
    }
    Ok(row::first::<Installation>(rows)?.map(|installation| installation.initialized_at.0))
}

fn standing(rows: Rows) -> Result<TokenStanding, StoreError> {
    #[derive(Deserialize)]
    struct Token {
        revoked_at: Option<Millis>,
    }
    Ok(match row::first(rows)? {
        None => TokenStanding::Absent,
        Some(Token { revoked_at: None }) => TokenStanding::Active,
        Some(Token { revoked_at: Some(_) }) => TokenStanding::Revoked,
    })
}
