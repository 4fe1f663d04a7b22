//! Between the runtime's requests and responses, and the plain ones that the APIs take and give.

use worker::{Request, Response, ResponseBuilder, Result};

use crate::web::read_up_to;

/// All but the body, which stays unread.
pub fn head_of(request: &Request) -> Result<mnemose_http::Request> {
    let mut url = request.url()?;
    let query_string = url.query().unwrap_or_default().to_owned();
    url.set_query(None);
    Ok(mnemose_http::Request {
        method: request.inner().method(),
        url: url.into(),
        query_string,
        headers: request.headers().entries().collect(),
        body: Vec::new(),
    })
}

/// Stops reading the body just past `max_body_bytes`.
pub async fn receive(mut request: Request, max_body_bytes: usize) -> Result<mnemose_http::Request> {
    let body = match request.inner().body() {
        Some(_) => read_up_to(request.stream()?, max_body_bytes).await?,
        None => Vec::new(),
    };
    Ok(mnemose_http::Request { body, ..head_of(&request)? })
}

pub fn respond(response: mnemose_http::Response) -> Result<Response> {
    let mut builder = ResponseBuilder::new().with_status(response.status);
    for (name, value) in &response.headers {
        builder = builder.with_header(name, value)?;
    }
    Ok(if response.body.is_empty() { builder.empty() } else { builder.fixed(response.body.into_bytes()) })
}
