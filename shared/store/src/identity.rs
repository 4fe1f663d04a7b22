//! Finds out who a token belongs to.

use jiff::Timestamp;
use mnemose_domain::{principal::Principal, token::TokenHash};

use crate::{
    Database, StoreError,
    database::{query, sql},
    row,
};

/// The holder of a token that is known, unrevoked and unexpired. Nothing is cached, so revoking a
/// token takes effect at once.
pub async fn authenticate(
    db: &dyn Database,
    token: &TokenHash,
    now: Timestamp,
) -> Result<Option<Principal>, StoreError> {
    let select = sql!(
        "SELECT principals.tenant_id AS tenant, principals.id, principals.role
         FROM tokens JOIN principals ON principals.tenant_id = tokens.tenant_id AND principals.id = tokens.principal_id
         WHERE hash = ?1 AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > ?2)",
        token.as_str(),
        now,
    );
    let [rows] = query(db, [select]).await?;
    row::first(rows)
}
