//! `/health`.

use mnemose_store::platform;
use serde_json::json;

use crate::{Request, Response, call::Call, public};

pub(crate) async fn answer(call: &Call, request: &Request) -> Response {
    if let Err(refusal) = public::admit(call, request) {
        return refusal;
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
