//! The cloud projects that a tenant has delegated to Mnemose.

use jiff::Timestamp;
use mnemose_domain::{
    act::Act,
    cloud::Federation,
    id::{CloudProjectId, TenantId},
    principal::Principal,
    text,
};
use serde::Deserialize;
use serde_json::json;

use crate::{
    Database, Page, Paging, Refusal, Services, StoreError,
    database::{query, sql},
    page::OLDEST_FIRST,
    proposals, row,
    transaction::Transaction,
};

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct CloudProject {
    pub id: CloudProjectId,
    pub provider: String,
    pub project_id: String,
    pub artifact_key: String,
    pub act_as: Option<String>,
    pub identity_provider: Option<String>,
    #[serde(with = "row::millisecond::required")]
    pub created_at: Timestamp,
}

pub struct Delegation<'a> {
    pub provider: &'a str,
    pub project_id: &'a str,
    pub act_as: Option<&'a str>,
    pub identity_provider: Option<&'a str>,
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
/// Delegating a project again gives the same delegation, which keeps its identity unless it is given another.
pub async fn delegate(
    services: &Services,
    by: &Principal,
    delegation: &Delegation<'_>,
) -> Result<CloudProject, Refusal> {
    let Delegation { provider, project_id, act_as, identity_provider } = *delegation;
    text::PROVIDER.check(provider)?;
    text::PROJECT_ID.check(project_id)?;
    let wanted =
        Federation::parse(provider, project_id, act_as, identity_provider).map_err(Refusal::Invalid)?;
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
    if let Some(wanted) = wanted
        && federation(&*services.db, by.tenant, provider, project_id).await? != Ok(wanted)
    {
        let summary = format!("let operations act in the {provider} project {project_id}");
        let change = json!({ "actAs": act_as, "identityProvider": identity_provider });
        proposals::require_second_person(&mut transaction, by, &summary, change).await?;
    }
    transaction.record(by.tenant, &Act::DelegateProject { provider, project_id, act_as, identity_provider });
    let id: CloudProjectId = services.new_id();
    let upsert = sql!(
        format!(
            "INSERT INTO cloud_projects (tenant_id, provider, project_id, id, created_at, act_as, identity_provider, artifact_key)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, {ENABLED})
             ON CONFLICT DO UPDATE SET artifact_key = excluded.artifact_key,
               act_as = iif(coalesce(?6, ?7) IS NULL, act_as, ?6),
               identity_provider = iif(coalesce(?6, ?7) IS NULL, identity_provider, ?7)
             RETURNING *"
        ),
        by.tenant,
        provider,
        project_id,
        id,
        transaction.now,
        act_as,
        identity_provider,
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

/// Whom the tenant may act as in a project. The inner error says why it may not.
pub(crate) async fn federation(
    db: &dyn Database,
    tenant: TenantId,
    provider: &str,
    project_id: &str,
) -> Result<Result<Federation, String>, StoreError> {
    let select = "SELECT * FROM cloud_projects WHERE tenant_id = ?1 AND provider = ?2 AND project_id = ?3";
    let if_enabled = format!("{select} AND artifact_key IN {ENABLED}");
    let [found, usable] = query(
        db,
        [sql!(select, tenant, provider, project_id), sql!(if_enabled, tenant, provider, project_id)],
    )
    .await?;
    let project = format!("the {provider} project {project_id}");
    let help = "see `mnemose cloud-project delegate --help`";
    Ok(match row::first::<CloudProject>(found)? {
        None => Err(format!("{project} is not delegated to this tenant; {help}")),
        Some(CloudProject { artifact_key: key, .. }) if usable.is_empty() => Err(format!(
            "{project} is delegated through {key}, which is disabled; run `mnemose artifact enable {key}`"
        )),
        Some(found) => Federation::parse(
            provider,
            project_id,
            found.act_as.as_deref(),
            found.identity_provider.as_deref(),
        )
        .and_then(|federation| {
            federation.ok_or_else(|| format!("{project} is delegated with no identity to act as; {help}"))
        }),
    })
}
