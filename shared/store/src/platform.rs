//! Tells whether the installation and its parts work.

use jiff::SignedDuration;
use mnemose_domain::{id::TenantId, system};
use serde::Deserialize;

use crate::{
    Bucket, Database, Services, Statement, StoreError,
    database::{query, sql},
    row,
    tenants::Tenant,
};

/// A probe's row that is this old was left by a probe that died.
const PROBE_LIFETIME: SignedDuration = SignedDuration::from_mins(10);

/// The system tenant, or `None` until the installation is seeded.
pub async fn system_tenant(db: &dyn Database) -> Result<Option<Tenant>, StoreError> {
    let [rows] = query(db, [select_system_tenant()]).await?;
    row::first(rows)
}

/// Commits `nonce`, then reads it back with the system tenant and removes it.
pub async fn probe_database(
    services: &Services,
    tenant: TenantId,
    nonce: &str,
) -> Result<(String, Tenant), StoreError> {
    #[derive(Deserialize)]
    struct Probe {
        nonce: String,
    }

    let id = services.runtime.random_uuid().to_string();
    let now = services.runtime.now();
    let insert = sql!(
        "INSERT INTO probes (tenant_id, id, nonce, written_at) VALUES (?1, ?2, ?3, ?4)",
        tenant,
        id.as_str(),
        nonce,
        now,
    );
    services.db.batch(vec![insert]).await?;
    let [probe, system_tenant, _] = query(
        &*services.db,
        [
            sql!("SELECT nonce FROM probes WHERE tenant_id = ?1 AND id = ?2", tenant, id.as_str()),
            select_system_tenant(),
            sql!(
                "DELETE FROM probes WHERE tenant_id = ?1 AND (id = ?2 OR written_at < ?3)",
                tenant,
                id,
                now - PROBE_LIFETIME
            ),
        ],
    )
    .await?;
    let probe: Probe = row::first(probe)?.ok_or_else(|| row::unreadable("the probe's row is gone"))?;
    let system_tenant = row::first(system_tenant)?.ok_or_else(|| row::unreadable("the seed is gone"))?;
    Ok((probe.nonce, system_tenant))
}

/// Writes `nonce` to `bucket`, reads it back and removes it.
pub async fn probe_bucket(
    services: &Services,
    bucket: &dyn Bucket,
    tenant: TenantId,
    nonce: &str,
) -> Result<String, StoreError> {
    let key = format!("{tenant}/probes/{}", services.runtime.random_uuid());
    bucket.put(&key, nonce.into()).await?;
    let found = bucket.get(&key).await;
    bucket.delete(&key).await?;
    String::from_utf8(found?.ok_or_else(|| row::unreadable("the probe's object is gone"))?)
        .map_err(row::unreadable)
}

/// Keeps the report of the latest install for the console.
pub async fn keep_install_report(services: &Services, report: &serde_json::Value) -> Result<(), StoreError> {
    Ok(services.reports.put(&install_report_key(), report.to_string().into()).await?)
}

pub async fn install_report(services: &Services) -> Result<Option<serde_json::Value>, StoreError> {
    let found = services.reports.get(&install_report_key()).await?;
    found.map(|report| serde_json::from_slice(&report).map_err(row::unreadable)).transpose()
}

fn install_report_key() -> String {
    format!("{}/install-report.json", system::TENANT)
}

fn select_system_tenant() -> Statement {
    sql!(
        "SELECT tenants.* FROM tenants JOIN installation ON installation.tenant_id = tenants.id WHERE id = ?1",
        system::TENANT,
    )
}
