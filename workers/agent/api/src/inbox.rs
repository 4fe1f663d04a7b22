//! `/webhooks/deployments/TENANT/DEPLOYMENT/SERVER`, where a signature stands in for a token.

use mnemose_domain::sighting::{INBOX_PATH, MAX_BODY_BYTES, Signed};
use mnemose_http::{Request, Response};
use mnemose_store::{Refusal, Services, hosting};

use crate::admission::{Turned, conceal};

pub(crate) async fn answer(services: &Services, request: &Request) -> Result<Response, Turned> {
    let path = request.url.split_once(INBOX_PATH).map_or("", |(_, rest)| rest);
    let place = match path.split('/').collect::<Vec<_>>()[..] {
        [tenant, deployment, server] => tenant.parse().ok().map(|tenant| (tenant, deployment, server)),
        _ => None,
    };
    let place = place
        .ok_or_else(|| Turned::new(404, format!("the inbox is at {INBOX_PATH}TENANT/DEPLOYMENT/SERVER")))?;
    if request.method != "POST" {
        return Err(Turned::new(405, "use POST").with_header("allow", "POST"));
    }
    if request.body.len() > MAX_BODY_BYTES {
        return Err(Turned::new(
            413,
            format!("the report is larger than the limit of {MAX_BODY_BYTES} bytes"),
        ));
    }
    let header =
        |name| request.header(name).ok_or_else(|| Turned::new(401, format!("it lacks the header {name}")));
    let signed = Signed {
        id: header("webhook-id")?,
        timestamp: header("webhook-timestamp")?,
        signatures: header("webhook-signature")?,
        body: &request.body,
    };
    match hosting::receive(services, place, &signed).await {
        Ok(()) => Ok(Response::empty(204)),
        Err(Refusal::Store(error)) => Err(Turned::new(500, conceal(services, error))),
        Err(refusal @ Refusal::Forbidden(_)) => Err(Turned::new(401, refusal)),
        Err(refusal @ Refusal::Conflict(_)) => Err(Turned::new(409, refusal)),
        Err(refusal) => Err(Turned::new(400, refusal)),
    }
}
