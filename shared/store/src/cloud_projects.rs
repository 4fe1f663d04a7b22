//! The cloud projects that a tenant has delegated to Mnemose.

use jiff::Timestamp;
use mnemose_domain::{
    act::Act,
    id::{CloudProjectId, TenantId},
    principal::Principal,
    text,
};
use serde::Deserialize;

use crate::{
    Database, Page, Paging, Refusal, Services, database::sql, page::OLDEST_FIRST, row,
    transaction::Transaction,
};

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct CloudProject {
    pub id: CloudProjectId,
    pub provider: String,
    pub project_id: String,
    pub artifact_key: String,
    #[serde(with = "row::millisecond::required")]
    pub created_at: Timestamp,
}

/// The keys of the artifacts that the tenant `?1` has enabled for the provider `?2`.
const ENABLED: &str = "(SELECT a.key FROM artifacts a JOIN listings l ON l.key = a.key
    WHERE a.tenant_id = ?1 AND a.status = 'enabled' AND l.kind = 'cloud-provider' AND l.provider = ?2)";

pub async fn list(
    db: &dyn Database,
    tenant: TenantId,
    paging: &Paging,
) -> Result<Page<CloudProject>, Refusal> {
    let select = format!("SELECT *, {OLDEST_FIRST} AS sort_key FROM cloud_projects WHERE tenant_id = ?1");
    paging.read(db, "cloud projects", sql!(select, tenant)).await
}

/// Needs exactly one enabled artifact for the provider, so that there is no doubt which one acts.
/// Delegating a project again gives the same delegation.
pub async fn delegate(
    services: &Services,
    by: &Principal,
    provider: &str,
    project_id: &str,
) -> Result<CloudProject, Refusal> {
    text::PROVIDER.check(provider)?;
    text::PROJECT_ID.check(project_id)?;
    let enabled =
        |comparison| sql!(format!("(SELECT count(*) FROM {ENABLED}) {comparison}"), by.tenant, provider);
    let mut transaction = Transaction::by(services, by);
    transaction.refuse_if(
        enabled("= 0"),
        Refusal::Conflict(format!(
            "no artifact for the provider {provider} is enabled; install or enable one"
        )),
    );
    transaction.refuse_if(
        enabled("> 1"),
        Refusal::Conflict(format!(
            "several artifacts for the provider {provider} are enabled; disable all but one"
        )),
    );
    transaction.record(by.tenant, &Act::DelegateProject { provider, project_id });
    let id: CloudProjectId = services.new_id();
    let upsert = sql!(
        format!(
            "INSERT INTO cloud_projects (tenant_id, provider, project_id, id, created_at, artifact_key) VALUES (?1, ?2, ?3, ?4, ?5, {ENABLED})
             ON CONFLICT DO UPDATE SET artifact_key = excluded.artifact_key RETURNING *"
        ),
        by.tenant,
        provider,
        project_id,
        id,
        transaction.now,
    );
    transaction.commit_reading(upsert).await
}

/// Gives the delegation as it was.
pub async fn revoke(
    services: &Services,
    by: &Principal,
    id: CloudProjectId,
) -> Result<CloudProject, Refusal> {
    let mut transaction = Transaction::by(services, by);
    transaction.refuse_if(
        sql!("NOT EXISTS (SELECT 1 FROM cloud_projects WHERE tenant_id = ?1 AND id = ?2)", by.tenant, id),
        Refusal::NotFound(format!("there is no cloud project {id}")),
    );
    transaction.record(by.tenant, &Act::RevokeProject { project: id });
    transaction
        .commit_reading(sql!(
            "DELETE FROM cloud_projects WHERE tenant_id = ?1 AND id = ?2 RETURNING *",
            by.tenant,
            id
        ))
        .await
}
