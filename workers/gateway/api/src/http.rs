//! As much of HTTP as the API needs.

use std::collections::BTreeMap;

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
    pub(crate) fn own_origin(&self) -> &str {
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
    pub(crate) fn empty(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: String::new() }
    }

    pub(crate) fn json(status: u16, body: String) -> Self {
        Self::of_type("application/json", status, body)
    }

    pub(crate) fn of_type(media_type: &str, status: u16, body: String) -> Self {
        Self { body, ..Self::empty(status) }
            .with_header("content-type", format!("{media_type}; charset=utf-8"))
            .with_header("cache-control", "no-store")
            .with_header("x-content-type-options", "nosniff")
    }

    pub(crate) fn with_header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }
}
