//! The issuer's public keys, kept in the Worker's memory and fetched again as they rotate.

use std::{cell::RefCell, collections::HashMap};

use async_graphql::Result;
use jiff::{SignedDuration, Timestamp};
use jsonwebtoken::DecodingKey;
use mnemose_store::{ServiceError, WebReply, WebRequest};
use serde::Deserialize;

use crate::call::Call;

/// How long a key that the issuer has withdrawn may still be accepted.
const FRESH_FOR: SignedDuration = SignedDuration::from_mins(10);
/// So that made-up key ids cannot turn each request into a fetch.
const REST_AFTER_MISS: SignedDuration = SignedDuration::from_secs(10);

thread_local! {
    static KNOWN: RefCell<Option<KeySet>> = const { RefCell::new(None) };
}

struct KeySet {
    issuer: String,
    keys: HashMap<String, DecodingKey>,
    fetched_at: Timestamp,
    /// Whether it lacked the very key that it was fetched for.
    was_a_miss: bool,
}

#[derive(Deserialize)]
struct Document {
    keys: Vec<Jwk>,
}

#[derive(Deserialize)]
struct Jwk {
    kid: Option<String>,
    n: Option<String>,
    e: Option<String>,
}

/// If the keys are stale and cannot be fetched, nobody gets in on the strength of the old ones.
pub(super) async fn find(call: &Call, issuer: &str, id: &str) -> Result<Option<DecodingKey>> {
    let now = call.services.runtime.now();
    if let Some(answer) = KNOWN.with_borrow(|known| known.as_ref()?.answer(issuer, id, now)) {
        return Ok(answer);
    }
    let document = fetch(call, format!("{issuer}/cdn-cgi/access/certs")).await?;
    let rsa = |jwk: Jwk| Some((jwk.kid?, DecodingKey::from_rsa_components(&jwk.n?, &jwk.e?).ok()?));
    let keys: HashMap<_, _> = document.keys.into_iter().filter_map(rsa).collect();
    let key = keys.get(id).cloned();
    KNOWN.set(Some(KeySet { issuer: issuer.to_owned(), keys, fetched_at: now, was_a_miss: key.is_none() }));
    Ok(key)
}

async fn fetch(call: &Call, url: String) -> Result<Document> {
    let request = WebRequest {
        method: "GET".into(),
        url: url.clone(),
        headers: Vec::new(),
        body: None,
        time_limit: SignedDuration::from_secs(5),
        max_reply_bytes: 256 * 1024,
    };
    let failed = |cause: &str| ServiceError::new("a request", format!("{url}: {cause}"));
    match call.services.web.send(request).await.map_err(|error| failed(error.cause()))? {
        WebReply { status: 200, body } => Ok(serde_json::from_slice(&body)?),
        WebReply { status, .. } => Err(failed(&format!("HTTP {status}")).into()),
    }
}

impl KeySet {
    /// `None` when only the issuer can tell.
    fn answer(&self, issuer: &str, id: &str, now: Timestamp) -> Option<Option<DecodingKey>> {
        let age = now.duration_since(self.fetched_at);
        let key = self.keys.get(id).cloned();
        let is_settled = key.is_some() || (self.was_a_miss && age < REST_AFTER_MISS);
        (self.issuer == issuer && age < FRESH_FOR && is_settled).then_some(key)
    }
}
