//! A tenant's feature flags.

use jiff::Timestamp;
use mnemose_catalog::{Builtin, FLAG_ENVIRONMENT};
use mnemose_domain::{
    act::Act,
    id::{AttemptId, CommandId, TenantId},
    principal::Principal,
    system, text,
};
use serde::Deserialize;

use crate::{
    Database, Page, Paging, Refusal, Services, StoreError, catalogs,
    database::{query, sql},
    row, tenants,
    transaction::Transaction,
};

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
    let mut transaction = change(services, by, key, enabled).await?;
    transaction.record(by.tenant, &Act::SetFlag { key, enabled: Some(enabled) });
    let upsert = sql!(upsert_where("true"), by.tenant, key, enabled, transaction.now);
    transaction.commit_reading(upsert).await
}

/// Writes only while the attempt holds its command, so one that was taken for dead changes nothing.
pub(crate) async fn set_as_attempt(
    services: &Services,
    tenant: TenantId,
    (command, attempt): (CommandId, AttemptId),
    key: &str,
    enabled: bool,
) -> Result<(), StoreError> {
    let is_running = "EXISTS (SELECT 1 FROM commands WHERE tenant_id = ?1 AND id = ?5 AND attempt_id = ?6 AND state = 'RUNNING')";
    let upsert =
        sql!(upsert_where(is_running), tenant, key, enabled, services.runtime.now(), command, attempt);
    Ok(services.db.batch(vec![upsert]).await.map(drop)?)
}

pub(crate) async fn is_enabled(db: &dyn Database, tenant: TenantId, key: &str) -> Result<bool, StoreError> {
    let [rows] = query(
        db,
        [sql!("SELECT 1 FROM feature_flags WHERE tenant_id = ?1 AND key = ?2 AND enabled", tenant, key)],
    )
    .await?;
    Ok(!rows.is_empty())
}

/// Gives the flag as it was.
pub async fn remove(services: &Services, by: &Principal, key: &str) -> Result<Flag, Refusal> {
    let mut transaction = change(services, by, key, false).await?;
    transaction.refuse_if(
        sql!("NOT EXISTS (SELECT 1 FROM feature_flags WHERE tenant_id = ?1 AND key = ?2)", by.tenant, key),
        Refusal::NotFound(format!("there is no flag {key}")),
    );
    transaction.record(by.tenant, &Act::SetFlag { key, enabled: None });
    transaction
        .commit_reading(sql!(
            "DELETE FROM feature_flags WHERE tenant_id = ?1 AND key = ?2 RETURNING *",
            by.tenant,
            key
        ))
        .await
}

/// An admin's own change stands in for their approval, so it is allowed only where that would be
/// enough. Nothing may keep registration open, though.
async fn change<'a>(
    services: &'a Services,
    by: &Principal,
    key: &str,
    enabled: bool,
) -> Result<Transaction<'a>, Refusal> {
    text::KEY.check(key)?;
    let mut transaction = Transaction::by(services, by);
    if (by.tenant, key) == (system::TENANT, system::SELF_REGISTRATION) {
        return Ok(transaction);
    }
    let catalog = catalogs::load(&*services.db, by.tenant).await?.catalog;
    if catalog.approvers(Builtin::SetFlag.name(), FLAG_ENVIRONMENT, services.profile()?) > 0 {
        // Removing a flag that is off, or setting one as it is, changes nothing.
        let is_on = "EXISTS (SELECT 1 FROM feature_flags WHERE tenant_id = ?1 AND key = ?2 AND enabled)";
        transaction.refuse_if(
            sql!(format!("{is_on} <> ?3"), by.tenant, key, enabled),
            Refusal::Forbidden(
                "changing a flag needs a second person here; request the operation flag.set".into(),
            ),
        );
    }
    transaction.refuse_if(tenants::is_frozen(by.tenant), Refusal::Conflict(tenants::FROZEN.into()));
    transaction.refuse_if(
        sql!("EXISTS (SELECT 1 FROM locks WHERE tenant_id = ?1 AND target = 'flag:' || ?2)", by.tenant, key),
        Refusal::Conflict(format!(
            "a command holds the flag {key}; `mnemose list --target flag:{key}` shows it"
        )),
    );
    Ok(transaction)
}

fn upsert_where(condition: &str) -> String {
    format!(
        "INSERT INTO feature_flags (tenant_id, key, enabled, updated_at) SELECT ?1, ?2, ?3, ?4 WHERE {condition}
         ON CONFLICT DO UPDATE SET enabled = ?3, updated_at = ?4 RETURNING *"
    )
}
