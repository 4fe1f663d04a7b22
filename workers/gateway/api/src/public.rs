//! What anybody may read, within the anonymous rate.

use mnemose_store::Level;
use serde_json::json;

use crate::{
    Request, Response,
    call::Call,
    rate::{self, Throttled},
};

pub(crate) fn admit(call: &Call, request: &Request) -> Result<(), Response> {
    if rate::enter_anonymously(request, call.services.runtime.now()).is_err() {
        return Err(refuse(call, 429, "too many requests").with_header("retry-after", Throttled::RETRY_AFTER));
    }
    if !matches!(request.method.as_str(), "GET" | "HEAD") {
        return Err(refuse(call, 405, "use GET").with_header("allow", "GET, HEAD"));
    }
    Ok(())
}

fn refuse(call: &Call, status: u16, cause: &str) -> Response {
    call.services.runtime.log(
        Level::Warn,
        "request.refused",
        json!({ "requestId": call.id, "status": status }),
    );
    Response::json(status, json!({ "error": cause }).to_string())
}
