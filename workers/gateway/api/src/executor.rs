//! `/executor`: one call of an executor, as [`mnemose_domain::executor`] defines them.

use async_graphql::Error;
use mnemose_domain::executor::{Answer, Envelope, FORMAT, MAX_CALL_BYTES};
use mnemose_store::executors;
use serde::Deserialize;
use serde_json::json;

use crate::{
    Request, Response,
    admission::{Arrival, Turned},
    call::Call,
    error::{Code, refused, status_of},
};

#[derive(Deserialize)]
struct Versioned {
    format: u32,
}

pub(crate) async fn answer(mut call: Call, http: &Request) -> Response {
    let (status, answer) = match serve(&mut call, http).await {
        Ok(answer) => (200, answer),
        Err((status, cause)) => (status, Answer::Error(cause)),
    };
    Response::json(status, json!(answer).to_string())
}

async fn serve(call: &mut Call, http: &Request) -> Result<Answer, (u16, String)> {
    let admission = async { Arrival::of(call, http)?.admit(call, http).await };
    call.caller = admission.await.map_err(|turned| match turned {
        Turned::Throttled(_) => (429, "too many requests".into()),
        Turned::Outdated(cause) => (400, cause),
        Turned::Denied(error) => explain(call, error),
    })?;
    let by = call.caller.principal().ok_or_else(|| (401, "this needs an executor's token".into()))?;
    if http.method != "POST" {
        return Err((405, "an executor's call is sent with POST".into()));
    }
    if http.body.len() > MAX_CALL_BYTES {
        return Err((413, format!("the call is larger than the limit of {MAX_CALL_BYTES} bytes")));
    }
    let envelope = serde_json::from_slice(&http.body).map_err(|cause| cause.to_string());
    match envelope {
        Ok(Envelope { format: FORMAT, call: asked }) => executors::answer(&call.services, by, asked)
            .await
            .map_err(|refusal| explain(call, refused(refusal))),
        Err(cause)
            if serde_json::from_slice(&http.body)
                .ok()
                .is_none_or(|Versioned { format }| format == FORMAT) =>
        {
            Err((400, format!("the call is malformed: {cause}")))
        }
        _ => Err((
            400,
            format!(
                "this install knows only format {FORMAT} of an executor's calls; run the same release on both"
            ),
        )),
    }
}

fn explain(call: &Call, error: Error) -> (u16, String) {
    match status_of(&error) {
        500 => (500, call.conceal(&error.message)),
        _ if Code::Conflict.is_of(&error) => (409, error.message),
        status => (status, error.message),
    }
}
