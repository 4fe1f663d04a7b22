//! What the installer registers for an extension: a listing under the provider's name, that artifact in
//! the system tenant, and the system tenant's delegation through it.
//!
//! Each write commits with its receipt, and a batch that is sent twice leaves one of each.

use jiff::Timestamp;
use mnemose_domain::{
    act::Act,
    id::CloudProjectId,
    receipt::Receipt,
    system::TENANT,
    tenant::{ArtifactKind, InstallStatus},
};
use serde::Deserialize;

use crate::{
    Database, Statement, StoreError,
    change::insert_receipt,
    database::{query, sql},
    guard, row,
};

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Delegation {
    pub project_id: String,
    pub act_as: Option<String>,
    pub identity_provider: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Registered {
    /// The provider that the listing of this name is for.
    pub listed_for: Option<String>,
    /// Enabled or not: that is the admins' to say.
    pub is_installed: bool,
    /// The one that the installer made.
    pub delegation: Option<Delegation>,
    /// Those that admins made.
    pub others: Vec<Delegation>,
}

/// Marks a delegation as the installer's, in a backup too.
fn id_for(provider: &str) -> CloudProjectId {
    CloudProjectId::derived_from(&format!("extension:{provider}"))
}

pub async fn observe(db: &dyn Database, provider: &str) -> Result<Registered, StoreError> {
    #[derive(Deserialize)]
    struct Listing {
        provider: String,
    }
    let delegations = |comparison: &str| {
        let select = "SELECT * FROM cloud_projects WHERE tenant_id = ?1 AND provider = ?2";
        sql!(format!("{select} AND id {comparison} ?3"), TENANT, provider, id_for(provider))
    };
    let [listing, artifact, ours, others] = query(
        db,
        [
            sql!("SELECT provider FROM listings WHERE key = ?1", provider),
            sql!("SELECT key FROM artifacts WHERE tenant_id = ?1 AND key = ?2", TENANT, provider),
            delegations("="),
            delegations("<>"),
        ],
    )
    .await?;
    Ok(Registered {
        listed_for: row::first::<Listing>(listing)?.map(|listing| listing.provider),
        is_installed: !artifact.is_empty(),
        delegation: row::first(ours)?,
        others: row::all(others)?,
    })
}

/// Writes what `found` lacks. An admin's delegation of the same project becomes the installer's.
pub async fn register(
    db: &dyn Database,
    provider: &str,
    title: &str,
    wanted: &Delegation,
    found: &Registered,
    now: Timestamp,
) -> Result<(), StoreError> {
    if found.listed_for.is_none() {
        let publish = sql!(
            "INSERT INTO listings (tenant_id, key, provider, name, description, kind) VALUES (?1, ?2, ?2, ?3, ?4, ?5)",
            TENANT,
            provider,
            title,
            "Acts in delegated projects with short-lived tokens, and keeps no key.",
            ArtifactKind::CloudProvider,
        );
        let is_done = sql!("EXISTS (SELECT 1 FROM listings WHERE key = ?1)", provider);
        once(db, is_done, publish, &Act::PublishArtifact { key: provider, provider }, now).await?;
    }
    if !found.is_installed {
        let install = sql!(
            "INSERT INTO artifacts (tenant_id, key, status, installed_at) VALUES (?1, ?2, 'enabled', ?3)",
            TENANT,
            provider,
            now
        );
        let is_done =
            sql!("EXISTS (SELECT 1 FROM artifacts WHERE tenant_id = ?1 AND key = ?2)", TENANT, provider);
        let act = Act::SetArtifact { key: provider, status: InstallStatus::Enabled };
        once(db, is_done, install, &act, now).await?;
    }
    match &found.delegation {
        Some(ours) if ours == wanted => return Ok(()),
        Some(ours) if ours.project_id != wanted.project_id => withdraw(db, provider, now).await?,
        _ => {}
    }
    let (id, project_id) = (id_for(provider), wanted.project_id.as_str());
    let (act_as, identity_provider) = (wanted.act_as.as_deref(), wanted.identity_provider.as_deref());
    let is_done = sql!(
        "EXISTS (SELECT 1 FROM cloud_projects WHERE tenant_id = ?1 AND id = ?2 AND act_as IS ?3 AND identity_provider IS ?4)",
        TENANT,
        id,
        act_as,
        identity_provider,
    );
    let upsert = sql!(
        "INSERT INTO cloud_projects (tenant_id, id, provider, project_id, artifact_key, created_at, act_as, identity_provider)
         VALUES (?1, ?2, ?3, ?4, ?3, ?5, ?6, ?7)
         ON CONFLICT DO UPDATE SET id = ?2, artifact_key = ?3, act_as = ?6, identity_provider = ?7",
        TENANT,
        id,
        provider,
        project_id,
        now,
        act_as,
        identity_provider,
    );
    once(db, is_done, upsert, &Act::DelegateProject { provider, project_id, act_as, identity_provider }, now)
        .await
}

/// Removes the installer's delegation, if there is one. The artifact stays, since others may use it.
pub async fn withdraw(db: &dyn Database, provider: &str, now: Timestamp) -> Result<(), StoreError> {
    let id = id_for(provider);
    let is_done =
        sql!("NOT EXISTS (SELECT 1 FROM cloud_projects WHERE tenant_id = ?1 AND id = ?2)", TENANT, id);
    let delete = sql!("DELETE FROM cloud_projects WHERE tenant_id = ?1 AND id = ?2", TENANT, id);
    once(db, is_done, delete, &Act::RevokeProject { project: id }, now).await
}

async fn once(
    db: &dyn Database,
    is_done: Statement,
    write: Statement,
    act: &Act<'_>,
    now: Timestamp,
) -> Result<(), StoreError> {
    let receipt = insert_receipt(&Receipt::of_act(TENANT, None, act, now));
    match db.batch(vec![guard::of(0, is_done), write, receipt]).await {
        Err(error) if guard::failed(&error).is_none() => Err(error.into()),
        _ => Ok(()),
    }
}
