//! Who sent a request, and the ways in which one is turned away as a whole.
//!
//! Only a bearer token counts here. A browser adds cookies and Access's JWT by itself.

use std::fmt::Display;

use mnemose_domain::{principal::Principal, token::Token};
use mnemose_http::{Request, Response, bearer_token};
use mnemose_store::{Level, Services, identity};
use serde_json::{Value, json};

pub(crate) struct Turned {
    status: u16,
    pub cause: String,
    header: Option<(&'static str, &'static str)>,
}

impl Turned {
    pub fn new(status: u16, cause: impl Display) -> Self {
        Self { status, cause: cause.to_string(), header: None }
    }

    pub fn with_header(self, name: &'static str, value: &'static str) -> Self {
        Self { header: Some((name, value)), ..self }
    }

    pub fn respond(&self, body: Value) -> Response {
        let mut response = Response::json(self.status, body.to_string());
        response.headers.extend(self.header.map(|(name, value)| (name, value.into())));
        response
    }
}

pub(crate) async fn identify(services: &Services, request: &Request) -> Result<Principal, Turned> {
    let Some(token) = request.header("authorization").and_then(bearer_token) else {
        let cause = "this needs the header `Authorization: Bearer TOKEN`; \
                     make a token with `mnemose token create --name NAME --role agent`";
        return Err(Turned::new(401, cause).with_header("www-authenticate", r#"Bearer realm="mnemose""#));
    };
    let token = token.parse::<Token>().map_err(invalid_token)?;
    identity::authenticate(&*services.db, &token.hash(), services.runtime.now())
        .await
        .map_err(|error| Turned::new(500, conceal(services, error)))?
        .ok_or_else(|| invalid_token("the token is unknown, expired or revoked"))
}

/// Logs a fault of ours, and gives what the client may be told of it.
pub(crate) fn conceal(services: &Services, error: impl Display) -> String {
    let id = services.runtime.random_uuid();
    services.runtime.log(
        Level::Error,
        "request.failed",
        json!({ "requestId": id, "error": error.to_string() }),
    );
    format!("internal error; the agent's log has the cause, under request {id}")
}

fn invalid_token(cause: impl Display) -> Turned {
    Turned::new(401, cause)
        .with_header("www-authenticate", r#"Bearer realm="mnemose", error="invalid_token""#)
}
