//! `/webhooks/alertmanager` and `/webhooks/grafana`.

use mnemose_domain::{
    alert::{MAX_BODY_BYTES, MalformedAlerts, Sender},
    principal::Principal,
};
use mnemose_http::Response;
use mnemose_store::{Refusal, Services, incidents};
use serde_json::json;

use crate::admission::{Turned, conceal};

pub(crate) async fn answer(
    services: &Services,
    by: &Principal,
    sender: Sender,
    body: &[u8],
) -> Result<Response, Turned> {
    if body.len() > MAX_BODY_BYTES {
        return Err(Turned::new(413, MalformedAlerts::TooLarge));
    }
    let intake = incidents::receive(services, by, sender, body).await.map_err(|refusal| match refusal {
        Refusal::Invalid(_) | Refusal::NotFound(_) => Turned::new(400, refusal),
        Refusal::Forbidden(_) | Refusal::FullTokenNeeded | Refusal::SecondPersonNeeded(_) => {
            Turned::new(403, refusal)
        }
        Refusal::Conflict(_) => Turned::new(429, refusal),
        Refusal::Store(error) => Turned::new(500, conceal(services, error)),
    })?;
    Ok(Response::json(200, json!(intake).to_string()))
}
