//! `/mcp`: Streamable HTTP without sessions or streams. Each POST holds one message, and gets JSON.

mod methods;
mod rpc;
mod version;

use mnemose_domain::principal::{Permission, Principal, Scope};
use mnemose_http::{Request, Response};
use mnemose_store::Services;
use serde_json::Value;
use url::Url;

use self::{
    rpc::{Code, Message},
    version::Version,
};
use crate::{admission::Turned, tools::Toolbox};

/// Room for the largest input, even with every character of it escaped.
pub(crate) const MAX_BODY_BYTES: usize = 128 * 1024;

pub(crate) async fn answer(
    services: &Services,
    holder: Principal,
    http: &Request,
) -> Result<Response, Turned> {
    check_origin(http)?;
    let by = as_machine(holder)?;
    if http.body.len() > MAX_BODY_BYTES {
        return Err(Turned::new(413, format!("the body is larger than the limit of {MAX_BODY_BYTES} bytes")));
    }
    let media_type = http.header("content-type").and_then(|value| value.split(';').next());
    if !media_type.is_some_and(|name| name.trim().eq_ignore_ascii_case("application/json")) {
        return Err(Turned::new(415, "the Content-Type must be application/json"));
    }
    let message = match Message::parse(&http.body) {
        Ok(message) => message,
        Err((id, fault)) => return Ok(rpc::reply(&id, Err(fault))),
    };
    // No notification means anything to a server that keeps no session.
    let Some(id) = &message.id else { return Ok(Response::empty(202)) };
    let outcome = match Version::of(http, &message) {
        Ok(version) => methods::serve(&Toolbox { services, by }, version, &message).await,
        Err(fault) => Err(fault),
    };
    Ok(rpc::reply(id, outcome))
}

/// The body for a request that is turned away unread.
pub(crate) fn refusal(cause: &str) -> Value {
    Code::InvalidRequest.fault(cause).to_json(&Value::Null)
}

/// A model is at the other end, whoever's token it holds.
fn as_machine(holder: Principal) -> Result<Principal, Turned> {
    if holder.tenant_is_suspended {
        Err(Turned::new(403, "the tenant is suspended"))
    } else if holder.may(Permission::ReadSettings) {
        Ok(Principal { scope: Scope::Request, ..holder })
    } else {
        let cause =
            "this token may not use MCP; make one with `mnemose token create --name NAME --role agent`";
        Err(Turned::new(403, cause))
    }
}

/// Over plain HTTP, any site can point its name at this machine, and so pass for the same origin.
fn check_origin(http: &Request) -> Result<(), Turned> {
    let is_genuine = |url: Url| {
        url.scheme() == "https" || matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))
    };
    match http.header("origin") {
        Some(origin) if origin != http.own_origin() || !origin.parse().is_ok_and(is_genuine) => {
            Err(Turned::new(403, "a page on another site may not use MCP"))
        }
        _ => Ok(()),
    }
}
