//! The installation's settings, which live in the `config` namespace.

use mnemose_domain::{act::Act, principal::Principal, system::CORS_ORIGINS_KEY};

use crate::{Refusal, Services, StoreError, row, transaction::Transaction};

const MAX_ORIGINS: usize = 50;

/// A setting that is a JSON array of strings. An absent one is empty.
pub async fn list(services: &Services, key: &str) -> Result<Vec<String>, StoreError> {
    let Some(text) = services.config.get(key).await? else { return Ok(Vec::new()) };
    serde_json::from_str(&text)
        .map_err(|error| row::unreadable(format!("{key} is not a JSON array of strings: {error}")))
}

/// KV has no part in D1's transactions, so the receipt comes first: no change is left without one.
pub async fn set_cors_origins(
    services: &Services,
    by: &Principal,
    origins: &[String],
) -> Result<(), Refusal> {
    if origins.len() > MAX_ORIGINS {
        return Err(Refusal::Invalid(format!("there are more origins than the limit of {MAX_ORIGINS}")));
    }
    if let Some(origin) = origins.iter().find(|origin| !is_origin(origin)) {
        let shown: String = origin.chars().take(100).collect();
        return Err(Refusal::Invalid(format!(
            "{shown:?} is not an origin as browsers send it, such as \"https://app.example.com\""
        )));
    }
    let mut transaction = Transaction::by(services, by);
    transaction.record(by.tenant, &Act::SetCorsOrigins { origins });
    transaction.commit().await?;
    let value = serde_json::json!(origins).to_string();
    Ok(services.config.put(CORS_ORIGINS_KEY, &value, None).await.map_err(StoreError::from)?)
}

fn is_origin(text: &str) -> bool {
    let is_allowed =
        |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit() || ".-:[]".contains(letter);
    let host = text.strip_prefix("https://").or(text.strip_prefix("http://"));
    host.is_some_and(|host| (1..=260).contains(&host.len()) && host.chars().all(is_allowed))
}
