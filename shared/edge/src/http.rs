//! Between the runtime's requests and responses, and the plain ones that the APIs take and give.
//! Headers cross between JavaScript and WebAssembly together, as JSON text.

use std::collections::BTreeMap;

use serde::Serialize;
use worker::{
    Request, Result,
    js_sys::{JSON, Object, Uint8Array},
    wasm_bindgen::JsCast,
    web_sys::Response,
};

use crate::web::read_up_to;

/// All but the body, which stays unread.
pub fn head_of(request: &Request) -> Result<mnemose_http::Request> {
    let url = request.inner().url();
    let (url, query_string) = url.split_once('?').unwrap_or((&url, ""));
    let headers = Object::from_entries(&request.headers().0)?;
    Ok(mnemose_http::Request {
        method: request.inner().method(),
        url: url.into(),
        query_string: query_string.into(),
        headers: serde_json::from_str(&String::from(JSON::stringify(&headers)?))?,
        body: Vec::new(),
    })
}

/// Stops reading the body just past `max_body_bytes`.
pub async fn receive(mut request: Request, max_body_bytes: usize) -> Result<mnemose_http::Request> {
    let head = head_of(&request)?;
    // HTTP ends a body at its stated length, unless it comes in chunks.
    let length = head.header("content-length").filter(|_| head.header("transfer-encoding").is_none());
    let body =
        if length.is_some_and(|length| length.parse().is_ok_and(|length: usize| length <= max_body_bytes)) {
            request.bytes().await?
        } else if request.inner().body().is_some() {
            read_up_to(request.stream()?, max_body_bytes).await?
        } else {
            Vec::new()
        };
    Ok(mnemose_http::Request { body, ..head })
}

pub fn respond(mnemose_http::Response { status, headers, body }: mnemose_http::Response) -> Result<Response> {
    #[derive(Serialize)]
    struct Init {
        status: u16,
        headers: BTreeMap<&'static str, String>,
    }

    let init =
        JSON::parse(&serde_json::to_string(&Init { status, headers: headers.into_iter().collect() })?)?;
    let body = (!body.is_empty()).then(|| Object::from(Uint8Array::from(body.as_bytes())));
    Ok(Response::new_with_opt_buffer_source_and_init(body.as_ref(), init.unchecked_ref())?)
}
