//! A tenant's secrets. They can be set and used, but never read back.

mod cipher;
mod sealed;
mod vault;

use std::collections::BTreeSet;

use jiff::Timestamp;
use mnemose_catalog::{Catalog, http::is_header_text, parse_origin, resource::Notification};
use mnemose_domain::{act::Act, executor::SECRET_ORIGIN, id::TenantId, principal::Principal, text};
use serde::Deserialize;
use serde_json::json;

use self::cipher::{context, seal};
pub use self::sealed::set_sealed;
pub(crate) use self::{
    sealed::sealed_to,
    vault::{Opened, Vault, open},
};
use crate::{
    Database, Page, Paging, Refusal, Services, StoreError, catalogs,
    database::{query, sql},
    proposals, row,
    transaction::Transaction,
};

const FORMAT: u32 = 1;
/// A shorter one would be masked wherever its letters happen to stand, which gives it away.
pub const MIN_BYTES: usize = 8;
pub const MAX_BYTES: usize = 8 * 1024;

/// All that can be learnt of a secret.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Secret {
    pub name: String,
    pub origin: String,
    #[serde(with = "row::millisecond::required")]
    pub set_at: Timestamp,
}

#[derive(Deserialize)]
struct Sealed {
    name: String,
    origin: String,
    format: u32,
    key_id: String,
    sealed: String,
}

pub async fn list(db: &dyn Database, tenant: TenantId, paging: &Paging) -> Result<Page<Secret>, Refusal> {
    let select = "SELECT name, origin, set_at, name AS sort_key FROM secrets WHERE tenant_id = ?1";
    paging.read(db, "secrets", sql!(select, tenant)).await
}

/// `origin` is a URL or the name of a declared origin. Without one, it is where the catalog sends
/// this secret.
pub async fn set(
    services: &Services,
    by: &Principal,
    name: &str,
    origin: Option<&str>,
    value: &str,
) -> Result<Secret, Refusal> {
    text::SECRET.check(name)?;
    if !(MIN_BYTES..=MAX_BYTES).contains(&value.len()) || !is_header_text(value) || value.trim() != value {
        return Err(Refusal::Invalid(format!(
            "a secret goes into a header, so it is one line of {MIN_BYTES} to {MAX_BYTES} visible ASCII characters"
        )));
    }
    let catalog = catalogs::load(&*services.db, by.tenant).await?.catalog;
    let origin = choose_origin(&catalog, name, origin)?;
    let key = services.install_key()?;
    let sealed = seal(services, &key, &context(by.tenant, name, &origin), value).map_err(StoreError::from)?;

    store(
        services,
        by,
        &catalog,
        Sealed { name: name.into(), origin, format: FORMAT, key_id: key.id(), sealed },
    )
    .await
}

async fn store(
    services: &Services,
    by: &Principal,
    catalog: &Catalog,
    secret: Sealed,
) -> Result<Secret, Refusal> {
    let Sealed { name, origin, format, key_id, sealed } = secret;
    let mut transaction = change(services, by, catalog, ("replace", &name)).await?;
    transaction.record(by.tenant, &Act::SetSecret { name: &name, origin: &origin });
    let upsert = sql!(
        "INSERT OR REPLACE INTO secrets (tenant_id, name, origin, format, key_id, sealed, set_at)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) RETURNING name, origin, set_at",
        by.tenant,
        name,
        origin,
        format,
        key_id,
        sealed,
        transaction.now,
    );
    transaction.commit_reading(upsert).await
}

pub async fn remove(services: &Services, by: &Principal, name: &str) -> Result<Secret, Refusal> {
    text::SECRET.check(name)?;
    let this = "secrets WHERE tenant_id = ?1 AND name = ?2";
    let catalog = catalogs::load(&*services.db, by.tenant).await?.catalog;
    let mut transaction = change(services, by, &catalog, ("remove", name)).await?;
    transaction.refuse_if(
        sql!(format!("NOT EXISTS (SELECT 1 FROM {this})"), by.tenant, name),
        Refusal::NotFound(format!("there is no secret {name}")),
    );
    transaction.record(by.tenant, &Act::RemoveSecret { name });
    transaction
        .commit_reading(sql!(format!("DELETE FROM {this} RETURNING name, origin, set_at"), by.tenant, name))
        .await
}

/// Taking away a notification's secret silences it, which is a loosening like any other.
async fn change<'a>(
    services: &'a Services,
    by: &Principal,
    catalog: &Catalog,
    (verb, name): (&str, &str),
) -> Result<Transaction<'a>, Refusal> {
    let mut transaction = Transaction::by(services, by);
    let needs_it = |notification: &Notification| {
        let headers =
            catalog.origin(&notification.origin).into_iter().flat_map(|origin| origin.headers.values());
        headers.chain([&notification.path]).any(|text| text.secret() == Some(name))
    };
    if catalog.notifications.iter().any(needs_it) {
        let select = sql!("SELECT 1 FROM secrets WHERE tenant_id = ?1 AND name = ?2", by.tenant, name);
        let [existing] = query(&*services.db, [select]).await.map_err(StoreError::from)?;
        if !existing.is_empty() {
            let summary = format!("{verb} the secret {name}, which a notification needs");
            proposals::require_second_person(&mut transaction, by, &summary, json!({ "secret": name }))
                .await?;
        }
    }
    Ok(transaction)
}

fn choose_origin(catalog: &Catalog, name: &str, origin: Option<&str>) -> Result<String, Refusal> {
    if let Some(origin) = origin {
        let url = catalog.origin(origin).map_or(origin, |declared| &declared.url);
        return parse_origin(url)
            .map_err(|cause| Refusal::Invalid(format!("{cause}, or is the name of an applied one")));
    }
    let uses = catalog.secret_uses().into_iter().filter(|(secret, _)| *secret == name);
    let mut origins: BTreeSet<_> = uses.map(|(_, origin)| origin).collect();
    match (origins.pop_first(), origins.is_empty()) {
        (Some(only), true) if only == SECRET_ORIGIN => Err(Refusal::Invalid(format!(
            "the catalog gives {name} to playbooks, so it must be sealed to the executors; use `mnemose secret set`"
        ))),
        (Some(only), true) => Ok(only),
        (Some(_), false) => Err(Refusal::Invalid(format!(
            "the catalog sends {name} to several origins; name the one that it is for"
        ))),
        (None, _) => Err(Refusal::Invalid(format!(
            "the applied catalog does not use {name}; name the origin that it is for"
        ))),
    }
}
