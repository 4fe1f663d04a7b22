//! Posts one notice. A path or a header may be a secret, and a reply may echo one, so no failure
//! quotes any of them.

use std::collections::BTreeMap;

use futures::future::join_all;
use jiff::SignedDuration;
use mnemose_catalog::{
    Catalog,
    http::Text,
    resource::{Notification, Origin},
};
use mnemose_domain::{id::EventId, notice::Notice, system::CONSOLE_URL_VARIABLE};

use crate::{Services, StoreError, WebRequest, secrets::Vault};

const TIME_LIMIT: SignedDuration = SignedDuration::from_secs(10);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Outcome {
    /// The notification's.
    pub name: String,
    pub failure: Option<String>,
}

/// Side by side, so that a slow receiver does not keep the others waiting.
pub(super) async fn to_each(
    services: &Services,
    catalog: &Catalog,
    id: EventId,
    notice: &Notice<'_>,
) -> Result<Vec<Outcome>, StoreError> {
    if catalog.notifications.is_empty() {
        return Ok(Vec::new());
    }
    let origins =
        catalog.notifications.iter().filter_map(|notification| catalog.origin(&notification.origin));
    let vault = Vault::load(services, notice.tenant, origins.map(Origin::base).collect()).await?;
    let body = notice.to_json(&services.runtime.variable(CONSOLE_URL_VARIABLE)?).to_string();
    let signature = super::key(services, notice.tenant)?.sign(&id.to_string(), services.runtime.now(), &body);

    let post = async |notification: &Notification| -> Result<(), String> {
        let origin = catalog.origin(&notification.origin).ok_or("its origin is not declared")?;
        let base = origin.base();
        let needed = origin.headers.values().chain([&notification.path]).filter_map(Text::secret);
        let secrets = vault.open(services, &base, needed).map_err(|error| error.to_string())??;

        let mut headers: BTreeMap<_, _> = origin
            .headers
            .iter()
            .map(|(name, value)| (name.to_ascii_lowercase(), secrets.fill(value)))
            .collect();
        headers.insert("content-type".into(), "application/json".into());
        headers.extend(signature.clone().map(|(name, value)| (name.to_owned(), value)));
        let request = WebRequest {
            method: "POST".into(),
            url: url(&base, &secrets.fill(&notification.path))?,
            headers: headers.into_iter().collect(),
            body: Some(body.clone()),
            time_limit: TIME_LIMIT,
            max_reply_bytes: 0,
        };
        match services.web.send(request).await.map_err(|error| error.cause().to_owned())?.status {
            200..300 => Ok(()),
            status @ 300..400 => {
                Err(format!("the receiver answered {status}, and redirects are not followed"))
            }
            status => Err(format!("the receiver answered {status}")),
        }
    };
    let outcome = async |notification: &Notification| Outcome {
        name: notification.name.clone(),
        failure: post(notification).await.err(),
    };
    Ok(join_all(catalog.notifications.iter().map(outcome)).await)
}

/// Slack hands out a whole URL, so a secret may be one. Without the slash, it could name another host.
fn url(origin: &str, path: &str) -> Result<String, String> {
    match path.strip_prefix(origin).unwrap_or(path) {
        path if path.starts_with('/') => Ok(format!("{origin}{path}")),
        _ => Err(format!(
            "its path's secret must start with `/` or `{origin}/`; set it again with `mnemose secret set`"
        )),
    }
}
