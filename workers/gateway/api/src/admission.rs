//! Identifies the caller, and counts the request against their rate.

use async_graphql::Error;

use crate::{
    Request, auth,
    call::Call,
    client_version,
    rate::{self, Throttled},
};

pub(crate) enum Turned {
    Throttled(Throttled),
    Outdated(String),
    Denied(Error),
}

pub(crate) async fn admit(call: &mut Call, http: &Request) -> Result<(), Turned> {
    let runtime = call.services.runtime.clone();
    let ticket = rate::enter(http, runtime.now()).map_err(Turned::Throttled)?;
    let caller = auth::identify(call, http).await;
    let principal = caller.as_ref().ok().and_then(|caller| caller.principal());
    ticket.settle(principal.map(|principal| principal.id), runtime.now()).map_err(Turned::Throttled)?;

    client_version::check(http.header("mnemose-client"))
        .map_err(|cause| Turned::Outdated(cause.to_string()))?;
    call.caller = caller.map_err(Turned::Denied)?;
    Ok(())
}
