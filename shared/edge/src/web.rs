//! Requests to the world outside, and bodies of a bounded size.

use async_trait::async_trait;
use futures::TryStreamExt;
use mnemose_store::{ServiceError, Web, WebReply, WebRequest};
use worker::{
    AbortSignal, ByteStream, Fetch, Headers, Request, RequestInit, RequestRedirect, ResponseBody, Result,
    web_sys,
};

pub(crate) struct Internet;

#[async_trait(?Send)]
impl Web for Internet {
    async fn send(&self, request: WebRequest) -> Result<WebReply, ServiceError> {
        let milliseconds = u32::try_from(request.time_limit.as_millis()).unwrap_or_default();
        let deadline = AbortSignal::from(web_sys::AbortSignal::timeout_with_u32(milliseconds));
        // The runtime's own message may quote the URL or a header.
        fetch(request, &deadline).await.map_err(|_| {
            let cause = if deadline.aborted() { "the time limit passed" } else { "the connection failed" };
            ServiceError::new("a request", cause)
        })
    }
}

async fn fetch(request: WebRequest, deadline: &AbortSignal) -> Result<WebReply> {
    let headers = Headers::new();
    for (name, value) in &request.headers {
        headers.set(name, value)?;
    }
    let mut init = RequestInit::new();
    init.with_method(request.method.into())
        .with_headers(headers)
        .with_body(request.body.map(Into::into))
        .with_redirect(RequestRedirect::Manual);
    let mut response =
        Fetch::Request(Request::new_with_init(&request.url, &init)?).send_with_signal(deadline).await?;
    let body = match response.body() {
        ResponseBody::Empty => Vec::new(),
        _ => read_up_to(response.stream()?, request.max_reply_bytes).await?,
    };
    Ok(WebReply { status: response.status_code(), body })
}

/// Stops reading just past `limit`: enough to tell that a body is too long, whatever its length.
pub(crate) async fn read_up_to(mut chunks: ByteStream, limit: usize) -> Result<Vec<u8>> {
    let mut body = Vec::new();
    while body.len() <= limit
        && let Some(chunk) = chunks.try_next().await?
    {
        body.extend(chunk);
    }
    Ok(body)
}
