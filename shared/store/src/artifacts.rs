//! The marketplace: what the system tenant has published, and what each tenant has installed.

use jiff::Timestamp;
use mnemose_domain::{
    act::Act,
    id::TenantId,
    principal::Principal,
    system,
    tenant::{ArtifactKind, CLOUDFLARE, InstallStatus},
    text,
};
use serde::Deserialize;

use crate::{Database, Page, Paging, Refusal, Services, Statement, database::sql, transaction::Transaction};

/// A published artifact, as it stands in one tenant.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Artifact {
    pub key: String,
    pub kind: ArtifactKind,
    pub provider: String,
    pub name: String,
    pub description: String,
    pub status: InstallStatus,
}

pub struct Listing<'a> {
    pub key: &'a str,
    pub provider: &'a str,
    pub name: &'a str,
    pub description: &'a str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Install,
    Enable,
    Disable,
    Uninstall,
}

/// Every listing, as it stands in the tenant `?1`.
const ARTIFACTS: &str = "SELECT l.*, l.key AS sort_key, coalesce(a.status, 'not-installed') AS status
    FROM listings l LEFT JOIN artifacts a ON a.tenant_id = ?1 AND a.key = l.key";

pub async fn list(
    db: &dyn Database,
    tenant: TenantId,
    kind: Option<ArtifactKind>,
    paging: &Paging,
) -> Result<Page<Artifact>, Refusal> {
    paging
        .read(db, "artifacts", sql!(format!("{ARTIFACTS} WHERE ?2 IS NULL OR l.kind = ?2"), tenant, kind))
        .await
}

/// Publishes a cloud provider, or changes the words of one that is published.
pub async fn publish(
    services: &Services,
    by: &Principal,
    listing: &Listing<'_>,
) -> Result<Artifact, Refusal> {
    let Listing { key, provider, name, description } = *listing;
    for (limit, text) in
        [(text::KEY, key), (text::PROVIDER, provider), (text::NAME, name), (text::DESCRIPTION, description)]
    {
        limit.check(text)?;
    }
    let mut transaction = Transaction::by(services, by);
    transaction.refuse_if(
        sql!("EXISTS (SELECT 1 FROM listings WHERE key = ?1 AND provider <> ?2)", key, provider),
        Refusal::Conflict(format!("{key} is published for another provider, and tenants may rely on that")),
    );
    let insert = insert_listing(listing);
    transaction.write(Statement {
        sql: format!("{} ON CONFLICT DO UPDATE SET name = ?4, description = ?5", insert.sql).into(),
        ..insert
    });
    transaction.record(by.tenant, &Act::PublishArtifact { key, provider });
    transaction.commit_reading(select(by.tenant, key)).await
}

/// Each action may be repeated. Installing what is installed does not enable it again.
pub async fn change(
    services: &Services,
    by: &Principal,
    key: &str,
    action: Action,
) -> Result<Artifact, Refusal> {
    text::KEY.check(key)?;
    if key == CLOUDFLARE && matches!(action, Action::Disable | Action::Uninstall) {
        return Err(Refusal::Conflict(format!(
            "{CLOUDFLARE} is protected: it can be neither disabled nor uninstalled"
        )));
    }
    let tenant = by.tenant;
    let has = |rest: &str| sql!(format!("{rest} WHERE tenant_id = ?1 AND key = ?2)"), tenant, key);
    let mut transaction = Transaction::by(services, by);
    transaction.refuse_if(
        sql!("NOT EXISTS (SELECT 1 FROM listings WHERE key = ?1)", key),
        Refusal::NotFound(format!("the marketplace has no artifact {key}")),
    );
    let status = match action {
        Action::Install => {
            transaction.write(install(tenant, key, transaction.now));
            InstallStatus::Enabled
        }
        Action::Enable | Action::Disable => {
            let status =
                if action == Action::Enable { InstallStatus::Enabled } else { InstallStatus::Disabled };
            transaction.refuse_if(
                has("NOT EXISTS (SELECT 1 FROM artifacts"),
                Refusal::Conflict(format!("{key} is not installed")),
            );
            transaction.write(sql!(
                "UPDATE artifacts SET status = ?3 WHERE tenant_id = ?1 AND key = ?2",
                tenant,
                key,
                status
            ));
            status
        }
        Action::Uninstall => {
            transaction.refuse_if(
                sql!(
                    "EXISTS (SELECT 1 FROM cloud_projects WHERE tenant_id = ?1 AND artifact_key = ?2)",
                    tenant,
                    key
                ),
                Refusal::Conflict(format!("cloud projects are delegated through {key}; revoke them first")),
            );
            transaction.write(sql!("DELETE FROM artifacts WHERE tenant_id = ?1 AND key = ?2", tenant, key));
            InstallStatus::NotInstalled
        }
    };
    transaction.record(tenant, &Act::SetArtifact { key, status });
    transaction.commit_reading(select(tenant, key)).await
}

pub(crate) fn publish_cloudflare() -> Statement {
    let description = "The cloud that Mnemose itself runs on. Every tenant has it.";
    let insert =
        insert_listing(&Listing { key: CLOUDFLARE, provider: CLOUDFLARE, name: "Cloudflare", description });
    Statement { sql: format!("{} ON CONFLICT DO NOTHING", insert.sql).into(), ..insert }
}

pub(crate) fn install_cloudflare(tenant: TenantId, now: Timestamp) -> Statement {
    install(tenant, CLOUDFLARE, now)
}

fn install(tenant: TenantId, key: &str, now: Timestamp) -> Statement {
    sql!(
        "INSERT INTO artifacts (tenant_id, key, status, installed_at) VALUES (?1, ?2, 'enabled', ?3)
         ON CONFLICT DO UPDATE SET status = 'enabled'",
        tenant,
        key,
        now
    )
}

fn insert_listing(listing: &Listing) -> Statement {
    sql!(
        "INSERT INTO listings (tenant_id, key, provider, name, description, kind) VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
        system::TENANT,
        listing.key,
        listing.provider,
        listing.name,
        listing.description,
        ArtifactKind::CloudProvider,
    )
}

fn select(tenant: TenantId, key: &str) -> Statement {
    sql!(format!("{ARTIFACTS} WHERE l.key = ?2"), tenant, key)
}
