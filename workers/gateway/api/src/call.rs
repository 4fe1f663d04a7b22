//! One request to the API, as its handlers and resolvers see it.

use std::fmt::Display;

use async_graphql::{Context, Result};
use mnemose_domain::{
    id::Uuid,
    principal::{Caller, Principal},
    text::Email,
};
use mnemose_store::{Level, Refusal, Services};
use send_wrapper::SendWrapper;
use serde_json::json;

use crate::{
    Request,
    auth::cookie::SessionCookie,
    error::{Code, refused},
};

#[derive(Clone)]
pub(crate) struct Call {
    pub id: Uuid,
    pub services: Services,
    pub caller: Caller,
    pub cookie: SessionCookie,
}

impl Call {
    pub fn new(services: &Services, request: &Request) -> Self {
        let cookie = SessionCookie::of(request);
        Self {
            id: services.runtime.random_uuid(),
            services: services.clone(),
            caller: Caller::Anonymous,
            cookie,
        }
    }

    pub fn principal(&self) -> Result<&Principal> {
        self.caller.principal().ok_or_else(|| Code::Forbidden.error("this is for members of a tenant"))
    }

    pub fn verified_email(&self) -> Result<&Email> {
        self.caller
            .verified_email()
            .ok_or_else(|| Code::Forbidden.error("this is for a person who comes through Cloudflare Access"))
    }

    /// The `Set-Cookie` value that a resolver has left for the response.
    pub fn take_cookie(&self) -> Option<String> {
        self.cookie.take()
    }

    pub fn log_error(&self, event: &str, error: impl Display) {
        self.services.runtime.log(
            Level::Error,
            event,
            json!({ "requestId": self.id, "error": error.to_string() }),
        );
    }

    /// Logs a fault of ours, and gives what the client may be told of it.
    pub fn conceal(&self, error: &str) -> String {
        self.log_error("request.failed", error);
        format!("internal error; the gateway's log has the cause, under request {}", self.id)
    }

    /// Makes the call available to [`resolve`].
    pub fn attach(self, request: async_graphql::Request) -> async_graphql::Request {
        request.data(SendWrapper::new(self))
    }
}

/// Runs a resolver's body. async-graphql wants `Send` futures, which JavaScript's are not; a Worker
/// has only one thread, so the wrapper's check always holds.
pub(crate) fn resolve<T>(
    context: &Context<'_>,
    body: impl AsyncFnOnce(&Call) -> Result<T>,
) -> SendWrapper<impl Future<Output = Result<T>>> {
    SendWrapper::new(async move { body(context.data::<SendWrapper<Call>>()?).await })
}

/// Runs a use case as the caller, and gives its result or its refusal in the API's terms.
pub(crate) fn act<T, Found: Into<T>>(
    context: &Context<'_>,
    use_case: impl AsyncFnOnce(&Services, &Principal) -> Result<Found, Refusal>,
) -> SendWrapper<impl Future<Output = Result<T>>> {
    resolve(context, async |call| {
        use_case(&call.services, call.principal()?).await.map(Into::into).map_err(refused)
    })
}
