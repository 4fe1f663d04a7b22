//! A tenant's feature flags.

use jiff::Timestamp;
use mnemose_domain::{act::Act, id::TenantId, principal::Principal, text};
use serde::Deserialize;

use crate::{Database, Page, Paging, Refusal, Services, database::sql, row, transaction::Transaction};

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Flag {
    pub key: String,
    #[serde(deserialize_with = "row::flag")]
    pub enabled: bool,
    #[serde(with = "row::millisecond::required")]
    pub updated_at: Timestamp,
}

pub async fn list(db: &dyn Database, tenant: TenantId, paging: &Paging) -> Result<Page<Flag>, Refusal> {
    paging
        .read(db, "flags", sql!("SELECT *, key AS sort_key FROM feature_flags WHERE tenant_id = ?1", tenant))
        .await
}

pub async fn set(services: &Services, by: &Principal, key: &str, enabled: bool) -> Result<Flag, Refusal> {
    text::KEY.check(key)?;
    let mut transaction = Transaction::by(services, by);
    transaction.record(by.tenant, &Act::SetFlag { key, enabled: Some(enabled) })?;
    let upsert = sql!(
        "INSERT INTO feature_flags (tenant_id, key, enabled, updated_at) VALUES (?1, ?2, ?3, ?4)
         ON CONFLICT DO UPDATE SET enabled = ?3, updated_at = ?4 RETURNING *",
        by.tenant,
        key,
        enabled,
        transaction.now,
    );
    transaction.commit_reading(upsert).await
}

/// Gives the flag as it was.
pub async fn remove(services: &Services, by: &Principal, key: &str) -> Result<Flag, Refusal> {
    text::KEY.check(key)?;
    let mut transaction = Transaction::by(services, by);
    transaction.refuse_if(
        sql!("NOT EXISTS (SELECT 1 FROM feature_flags WHERE tenant_id = ?1 AND key = ?2)", by.tenant, key),
        Refusal::NotFound(format!("there is no flag {key}")),
    );
    transaction.record(by.tenant, &Act::SetFlag { key, enabled: None })?;
    transaction
        .commit_reading(sql!(
            "DELETE FROM feature_flags WHERE tenant_id = ?1 AND key = ?2 RETURNING *",
            by.tenant,
            key
        ))
        .await
}
