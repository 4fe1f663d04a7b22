//! Deployments: their records, what commands make of them, and what their servers report.

mod board;
mod declare;
mod inbox;
mod outcome;
mod stored;

use mnemose_catalog::hosting::Deployment;
use mnemose_domain::{backup::Backup, id::TenantId, text};
use serde_json::Value;

pub use self::{
    board::{Entry, Observation, Reporter, disagreements, find, list, logs},
    inbox::receive,
};
pub(crate) use self::{
    declare::{BUSY, declare, is_busy, text_of},
    outcome::{Consequences, brief_with_inbox, doubt_all, note_mishap},
    stored::{has_moved_on, situation},
};
use crate::{Database, Page, Paging, Refusal, Services, catalogs, database::sql};

/// The record that a template and a form make. It changes nothing.
pub async fn compose(
    services: &Services,
    tenant: TenantId,
    template: &str,
    form: &Value,
) -> Result<Deployment, Refusal> {
    let catalog = catalogs::load(&*services.db, tenant).await?.catalog;
    catalog.enabled_hosting().map_err(Refusal::Conflict)?;
    let situation =
        stored::among_neighbours(services, tenant, form["name"].as_str().unwrap_or_default()).await?;
    catalog.compose(template, form, &situation).map_err(Refusal::Invalid)
}

/// Newest first.
pub async fn backups(
    db: &dyn Database,
    tenant: TenantId,
    deployment: &str,
    paging: &Paging,
) -> Result<Page<Backup>, Refusal> {
    text::TARGET.check(deployment)?;
    let select = "SELECT *, recency AS sort_key FROM backups WHERE tenant_id = ?1 AND deployment = ?2";
    paging.read(db, "backups", sql!(select, tenant, deployment)).await
}
