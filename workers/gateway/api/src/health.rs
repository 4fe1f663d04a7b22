//! `/health`.

use mnemose_store::{Level, platform};
use serde_json::json;

use crate::{
    Request, Response,
    call::Call,
    rate::{self, Throttled},
};

pub(crate) async fn answer(call: &Call, request: &Request) -> Response {
    if rate::enter_anonymously(request, call.services.runtime.now()).is_err() {
        return refuse(call, 429, "too many requests").with_header("retry-after", Throttled::RETRY_AFTER);
    }
    if !matches!(request.method.as_str(), "GET" | "HEAD") {
        return refuse(call, 405, "use GET").with_header("allow", "GET, HEAD");
    }
    let (code, status) = if passes(call).await { (200, "pass") } else { (503, "fail") };
    Response::json(code, json!({ "status": status }).to_string())
}

/// Whether the database answers and the installation is seeded. If not, the log says which.
pub(crate) async fn passes(call: &Call) -> bool {
    match platform::system_tenant(&*call.services.db).await {
        Ok(Some(_)) => return true,
        Ok(None) => call.log_error("health.failed", "the installation is not seeded"),
        Err(error) => call.log_error("health.failed", error),
    }
    false
}

fn refuse(call: &Call, status: u16, cause: &str) -> Response {
    call.services.runtime.log(
        Level::Warn,
        "request.refused",
        json!({ "requestId": call.id, "status": status }),
    );
    Response::json(status, json!({ "error": cause }).to_string())
}
