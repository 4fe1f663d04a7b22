//! A tenant's catalog. Each `apply` adds a version, and the latest one holds.

use jiff::Timestamp;
use mnemose_catalog::{Catalog, FORMAT, MAX_BYTES, Unplannable, Work, diff::Change, fleet};
use mnemose_domain::{act::Act, command::Command, id::TenantId, principal::Principal, system};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Database, Refusal, Services, Statement, StoreError,
    database::{query, sql},
    hosting, proposals,
    row::{self, Millis},
    transaction::Transaction,
    triggers,
};

const FAULTS_SHOWN: usize = 3;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Applied {
    /// 0 until something is applied.
    pub version: u32,
    pub applied_at: Option<Timestamp>,
    pub catalog: Catalog,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Difference {
    pub version: u32,
    pub changes: Vec<Change>,
}

/// What a command is to do, by the catalog's `version`.
pub(crate) struct Course {
    pub work: Work,
    pub version: u32,
}

#[derive(Deserialize)]
struct Row {
    version: u32,
    document: String,
    applied_at: Millis,
}

pub async fn load(db: &dyn Database, tenant: TenantId) -> Result<Applied, StoreError> {
    let select = sql!("SELECT * FROM catalogs WHERE tenant_id = ?1 ORDER BY version DESC LIMIT 1", tenant);
    let [rows] = query(db, [select]).await?;
    let Some(row) = row::first::<Row>(rows)? else { return Ok(Applied::default()) };
    let catalog: Catalog = row::json(&row.document)?;
    row::require_format("the catalog", catalog.format, FORMAT)?;
    Ok(Applied { version: row.version, applied_at: Some(row.applied_at.0), catalog })
}

/// A ping needs no catalog, and so works even if the catalog cannot be read.
pub(crate) async fn load_for(
    db: &dyn Database,
    tenant: TenantId,
    operation: &str,
) -> Result<Applied, StoreError> {
    if operation == system::PING { Ok(Applied::default()) } else { load(db, tenant).await }
}

/// Asks today's catalog about a command. The inner error says why its terms are void.
pub(crate) async fn replan(
    services: &Services,
    command: &Command,
) -> Result<Result<Course, String>, StoreError> {
    let Applied { catalog, version, .. } =
        load_for(&*services.db, command.tenant, &command.request.operation).await?;
    let situation = hosting::situation(services, command.tenant, &command.request).await?;
    Ok(match catalog.plan_in(&situation, command.id, &command.request, services.profile()?) {
        Ok(plan) => command.terms.voided_by(&plan.terms).map_or(Ok(Course { work: plan.work, version }), Err),
        Err(Unplannable::Hosting { cause, .. }) => {
            Err(format!("things have changed since the request: {cause}"))
        }
        Err(cause) => Err(format!("the catalog has changed since the request, and now {cause}")),
    })
}

/// An SQL condition.
pub(crate) fn is_newer_than(tenant: TenantId, version: u32) -> Statement {
    sql!("EXISTS (SELECT 1 FROM catalogs WHERE tenant_id = ?1 AND version > ?2)", tenant, version)
}

/// What applying `document` would change, and the version that it was compared with.
pub async fn compare(db: &dyn Database, tenant: TenantId, document: Value) -> Result<Difference, Refusal> {
    let new = parse(document)?;
    let Applied { version, catalog, .. } = load(db, tenant).await?;
    Ok(Difference { version, changes: catalog.changes_to(&new) })
}

/// Holds only if the catalog is still at `base_version`, so that what is applied is what was shown.
pub async fn apply(
    services: &Services,
    by: &Principal,
    document: Value,
    base_version: u32,
) -> Result<Difference, Refusal> {
    let new = parse(document)?;
    let current = load(&*services.db, by.tenant).await?;
    let changes = current.catalog.changes_to(&new);
    if changes.is_empty() {
        return Ok(Difference { version: current.version, changes });
    }
    let overtaken =
        || Refusal::Conflict("the catalog has changed since you compared with it; apply again".into());
    if current.version != base_version {
        return Err(overtaken());
    }

    let (version, digest) = (base_version + 1, new.digest());
    let mut transaction = Transaction::by(services, by);
    transaction.refuse_if(is_newer_than(by.tenant, base_version), overtaken());
    if changes.iter().any(|change| change.loosens) {
        let summary = format!("apply version {version} of the catalog");
        proposals::require_second_person(&mut transaction, by, &summary, json!({ "changes": changes }))
            .await?;
    }
    transaction.write(sql!(
        "INSERT INTO catalogs (tenant_id, version, document, applied_at) VALUES (?1, ?2, ?3, ?4)",
        by.tenant,
        version,
        json!(new),
        transaction.now,
    ));
    triggers::follow(&mut transaction, by.tenant, &new);
    transaction.record(by.tenant, &Act::ApplyCatalog { version, digest: &digest, changes: json!(changes) });
    transaction.commit().await?;
    Ok(Difference { version, changes })
}

fn parse(document: Value) -> Result<Catalog, Refusal> {
    let invalid = |cause: String| Refusal::Invalid(format!("the catalog is not valid: {cause}"));
    if document["format"] != FORMAT {
        return Err(invalid(format!("this install knows only its format {FORMAT}")));
    }
    if document.to_string().len() > MAX_BYTES {
        return Err(invalid(format!("it is larger than the limit of {MAX_BYTES} bytes")));
    }
    let catalog = Catalog::deserialize(document).map_err(|cause| invalid(cause.to_string()))?;
    if !catalog.deployments.is_empty() {
        return Err(invalid("it holds no `deployments`; request deployment.declare for each".into()));
    }
    if catalog.fleets.is_empty() != catalog.repository.is_none() {
        return Err(invalid("it pins a `repository` if, and only if, it has `fleets`".into()));
    }
    let declared =
        catalog.check().into_iter().map(|fault| format!("{} {}: {fault}", fault.kind, fault.index + 1));
    let faults = fleet::check(&catalog.fleets, &catalog.servers).into_iter().chain(declared);
    let shown: Vec<_> = faults.take(FAULTS_SHOWN).collect();
    if shown.is_empty() { Ok(catalog) } else { Err(invalid(shown.join("; "))) }
}
