//! As much of HTTP as the Workers' APIs need, so that they can be tested without a server.

use std::collections::BTreeMap;

/// With this header, the agent tells the gateway whose rate a request counts against.
pub const MEMBER_HEADER: &str = "mnemose-member";

/// The token in the value of an `Authorization` header.
pub fn bearer_token(authorization: &str) -> Option<&str> {
    let (scheme, token) = authorization.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

#[derive(Default)]
pub struct Request {
    pub method: String,
    /// Without the query string.
    pub url: String,
    pub query_string: String,
    /// By lower-case name.
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(&name.to_ascii_lowercase()).map(String::as_str)
    }

    /// Replaces any header of that name.
    pub fn with_header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.insert(name.to_ascii_lowercase(), value.into());
        self
    }

    /// The scheme, host and port that the request was sent to, as an `Origin` header has them.
    pub fn own_origin(&self) -> &str {
        self.url.match_indices('/').nth(2).map_or(&self.url, |(path, _)| &self.url[..path])
    }
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: String,
}

impl Response {
    pub fn empty(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: String::new() }
    }

    pub fn json(status: u16, body: String) -> Self {
        Self::of_type("application/json", status, body)
    }

    pub fn of_type(media_type: &str, status: u16, body: String) -> Self {
        Self { body, ..Self::empty(status) }
            .with_header("content-type", format!("{media_type}; charset=utf-8"))
            .with_header("cache-control", "no-store")
            .with_header("x-content-type-options", "nosniff")
    }

    pub fn with_header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }
}
