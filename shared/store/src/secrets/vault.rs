//! Opens a tenant's secrets, and sends them to the origin that they are bound to.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use mnemose_catalog::http::{MAX_REPLY_BYTES, Reply, Request, Text};
use mnemose_domain::id::TenantId;
use serde_json::json;

use super::{
    FORMAT, Sealed,
    cipher::{context, unseal},
};
use crate::{
    ServiceError, Services, StoreError, WebRequest,
    database::{query, sql},
    row,
};

/// The secrets that may go to one origin, by name. Nothing prints it.
#[derive(Default)]
pub(crate) struct Opened(BTreeMap<String, String>);

/// Those of a tenant's secrets that may go to some origins, still sealed.
pub(crate) struct Vault {
    tenant: TenantId,
    rows: Vec<Sealed>,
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
