//! A tenant's secrets. They can be set and used, but never read back.
//!
//! Each is encrypted with its tenant, name and origin as associated data. So even someone who can
//! write to the database cannot point one at another origin.

mod sealed;

use std::collections::{BTreeMap, BTreeSet};

use chacha20poly1305::{
    KeyInit, XChaCha20Poly1305, XNonce,
    aead::{Aead, Payload},
};
use jiff::{SignedDuration, Timestamp};
use mnemose_catalog::{
    Catalog,
    http::{MAX_REPLY_BYTES, Reply, Request, Text, is_header_text},
    parse_origin,
    resource::Notification,
};
use mnemose_domain::{act::Act, executor::SECRET_ORIGIN, id::TenantId, key::Key, principal::Principal, text};
use serde::Deserialize;
use serde_json::json;

pub(crate) use self::sealed::sealed_to;
pub use self::sealed::set_sealed;
use crate::{
    Database, Page, Paging, Refusal, ServiceError, Services, StoreError, WebRequest, catalogs,
    database::{query, sql},
    proposals, row,
    transaction::Transaction,
};

const FORMAT: u32 = 1;
const NONCE_BYTES: usize = 24;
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

/// The secrets that may go to one origin, by name. Nothing prints it.
#[derive(Default)]
pub(crate) struct Opened(BTreeMap<String, String>);

/// Those of a tenant's secrets that may go to some origins, still sealed.
pub(crate) struct Vault {
    tenant: TenantId,
    rows: Vec<Sealed>,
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

/// Opens all that are bound to `origin`, since a reply may echo any of them. The inner error says
/// which of `needed` cannot be had.
pub(crate) async fn open<'a>(
    services: &Services,
    tenant: TenantId,
    origin: &str,
    needed: impl IntoIterator<Item = &'a str>,
) -> Result<Result<Opened, String>, StoreError> {
    Vault::load(services, tenant, vec![origin.into()]).await?.open(services, origin, needed)
}

impl Vault {
    pub async fn load(
        services: &Services,
        tenant: TenantId,
        origins: Vec<String>,
    ) -> Result<Self, StoreError> {
        let select =
            "SELECT * FROM secrets WHERE tenant_id = ?1 AND origin IN (SELECT value FROM json_each(?2))";
        let [rows] = query(&*services.db, [sql!(select, tenant, json!(origins))]).await?;
        Ok(Self { tenant, rows: row::all(rows)? })
    }

    /// As [`open`].
    pub fn open<'a>(
        &self,
        services: &Services,
        origin: &str,
        needed: impl IntoIterator<Item = &'a str>,
    ) -> Result<Result<Opened, String>, StoreError> {
        let (mut rows, mut opened) = (self.rows.iter().filter(|row| row.origin == origin), Opened::default());
        for row in rows.clone() {
            row::require_format(format_args!("the secret {}", row.name), row.format, FORMAT)?;
            let value =
                unseal(&services.install_key()?, &context(self.tenant, &row.name, origin), &row.sealed);
            opened.0.extend(value.map(|value| (row.name.clone(), value)));
        }
        let Some(name) = needed.into_iter().find(|name| !opened.0.contains_key(*name)) else {
            return Ok(Ok(opened));
        };
        let cause = match rows.find(|row| row.name == name) {
            Some(row) => format!("cannot be decrypted (it was sealed under the key {})", row.key_id),
            None => format!("is not set for {origin}"),
        };
        Ok(Err(format!("the secret {name} {cause}; run `mnemose secret set {name} --origin {origin}`")))
    }
}

impl Opened {
    /// The secret must have been among those that [`open`] was asked for.
    pub fn fill(&self, text: &Text) -> String {
        match text {
            Text::Plain(text) => text.clone(),
            Text::Secret(name) => {
                format!("{}{}", name.prefix, self.0.get(&name.secret).map_or("", String::as_str))
            }
        }
    }

    pub async fn send(
        &self,
        services: &Services,
        request: &Request,
        time_limit: SignedDuration,
    ) -> Result<Reply, ServiceError> {
        self.send_filled(services, self.fill_request(request, time_limit), &[]).await
    }

    pub fn fill_request(&self, request: &Request, time_limit: SignedDuration) -> WebRequest {
        WebRequest {
            method: request.method.to_string(),
            url: request.url.clone(),
            headers: request.headers.iter().map(|(name, value)| (name.clone(), self.fill(value))).collect(),
            body: request.json.as_ref().map(ToString::to_string),
            time_limit,
            max_reply_bytes: MAX_REPLY_BYTES,
        }
    }

    /// Masks these secrets in the reply, and the `others`, which are names and values.
    pub async fn send_filled(
        &self,
        services: &Services,
        request: WebRequest,
        others: &[(&str, &str)],
    ) -> Result<Reply, ServiceError> {
        let reply = services.web.send(request).await?;
        let own = self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        Ok(Reply::new(reply.status, &reply.body, &own.chain(others.iter().copied()).collect::<Vec<_>>()))
    }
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

fn context(tenant: TenantId, name: &str, origin: &str) -> String {
    json!([FORMAT, tenant, name, origin]).to_string()
}

fn cipher(key: &Key) -> XChaCha20Poly1305 {
    XChaCha20Poly1305::new(&key.derive("mnemose secrets 1").into())
}

fn seal(services: &Services, key: &Key, context: &str, value: &str) -> Result<String, ServiceError> {
    let entropy = services.runtime.entropy()?;
    let nonce = XNonce::from_fn(|index| entropy[index]);
    let sealed = cipher(key).encrypt(&nonce, Payload { msg: value.as_bytes(), aad: context.as_bytes() });
    Ok(hex::encode([&nonce[..], &sealed.map_err(|error| ServiceError::new("encryption", error))?].concat()))
}

fn unseal(key: &Key, context: &str, sealed: &str) -> Option<String> {
    let bytes = hex::decode(sealed).ok()?;
    let (nonce, msg) = bytes.split_first_chunk::<NONCE_BYTES>()?;
    String::from_utf8(cipher(key).decrypt(&(*nonce).into(), Payload { msg, aad: context.as_bytes() }).ok()?)
        .ok()
}
