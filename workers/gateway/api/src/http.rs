//! As much of HTTP as the API needs.

#[derive(Default)]
pub struct Request {
    pub method: String,
    pub query_string: String,
    pub authorization: Option<String>,
    pub content_type: Option<String>,
    /// The header `Mnemose-Client`.
    pub client_version: Option<String>,
    pub body: Vec<u8>,
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: String,
}

impl Response {
    pub(crate) fn json(status: u16, body: String) -> Self {
        Self { status, headers: Vec::new(), body }
            .with_header("content-type", "application/json; charset=utf-8")
            .with_header("cache-control", "no-store")
            .with_header("x-content-type-options", "nosniff")
    }

    pub(crate) fn with_header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }
}
