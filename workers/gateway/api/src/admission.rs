//! Identifies the caller, and counts the request against their rate.

use std::cell::RefCell;

use async_graphql::Error;
use mnemose_domain::principal::{Caller, Principal};

use crate::{
    Request, auth,
    call::Call,
    client_version,
    rate::{self, Throttled, Ticket},
    recent::Recent,
};

thread_local! {
    /// By the digest of a credential.
    static LAST_HOLDERS: RefCell<Recent<String, Principal, 1_024>> = RefCell::default();
}

pub(crate) enum Turned {
    Throttled(Throttled),
    Outdated(String),
    Denied(Error),
}

/// A request that is within its rate, as far as can be told before it is known whose it is.
pub(crate) struct Arrival(Ticket);

impl Arrival {
    pub fn of(call: &Call, http: &Request) -> Result<Self, Turned> {
        rate::enter(http, call.services.runtime.now()).map(Self).map_err(Turned::Throttled)
    }

    /// Whom the credential stood for last time. Only [`admit`](Self::admit) tells whether it still does.
    pub fn likely_caller(&self) -> Option<Caller> {
        let credential = self.0.credential()?;
        LAST_HOLDERS.with_borrow_mut(|holders| holders.get(credential).cloned()).map(Caller::Member)
    }

    pub async fn admit(self, call: &Call, http: &Request) -> Result<Caller, Turned> {
        let caller = auth::identify(call, http).await;
        let principal = caller.as_ref().ok().and_then(Caller::principal);
        if let Some(credential) = self.0.credential() {
            LAST_HOLDERS.with_borrow_mut(|holders| match principal {
                Some(principal) => holders.insert(credential.clone(), principal.clone()),
                None => holders.remove(credential),
            });
        }
        let now = call.services.runtime.now();
        self.0.settle(principal.map(|principal| principal.id), now).map_err(Turned::Throttled)?;

        client_version::check(http.header("mnemose-client"))
            .map_err(|cause| Turned::Outdated(cause.to_string()))?;
        caller.map_err(Turned::Denied)
    }
}
