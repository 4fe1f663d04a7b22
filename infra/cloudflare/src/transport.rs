use std::error::Error;
use std::fmt::Display;
use std::time::Duration;

use async_trait::async_trait;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
pub use reqwest::Method;
use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use secrecy::{ExposeSecret, SecretString};
use url::Url;

#[derive(Clone)]
pub struct Request {
    pub method: Method,
    /// Relative to the API's base URL, already escaped.
    pub path: String,
    pub query: Vec<(&'static str, String)>,
    pub body: Option<Body>,
    /// Whether sending it twice leaves things as sending it once does.
    pub(crate) idempotent: bool,
}

#[derive(Clone)]
pub struct Body {
    pub content_type: String,
    pub bytes: Vec<u8>,
}

pub struct Response {
    pub status: u16,
    pub retry_after: Option<Duration>,
    pub body: Vec<u8>,
}

/// Carries one request to Cloudflare. An error means that no whole reply arrived.
#[async_trait(?Send)]
pub trait Transport {
    async fn send(&self, request: &Request) -> Result<Response, String>;
}

impl Request {
    fn new(method: Method, path: String) -> Self {
        Self { idempotent: method != Method::POST, method, path, query: Vec::new(), body: None }
    }

    pub(crate) fn get(path: String) -> Self {
        Self::new(Method::GET, path)
    }

    pub(crate) fn delete(path: String) -> Self {
        Self::new(Method::DELETE, path)
    }

    pub(crate) fn with_body(method: Method, path: String, body: Body) -> Self {
        Self { body: Some(body), ..Self::new(method, path) }
    }

    pub(crate) fn json(method: Method, path: String, json: &serde_json::Value) -> Self {
        let body = Body { content_type: "application/json".into(), bytes: json.to_string().into_bytes() };
        Self::with_body(method, path, body)
    }

    pub(crate) fn query(mut self, name: &'static str, value: impl Display) -> Self {
        self.query.push((name, value.to_string()));
        self
    }

    pub(crate) fn idempotent(self) -> Self {
        Self { idempotent: true, ..self }
    }
}

/// Escapes a key so that it stays one path segment.
pub(crate) fn segment(key: &str) -> impl Display {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(key, RESERVED)
}

pub struct HttpTransport {
    pub http: reqwest::Client,
    pub base_url: Url,
    pub token: SecretString,
}

#[async_trait(?Send)]
impl Transport for HttpTransport {
    async fn send(&self, request: &Request) -> Result<Response, String> {
        let url = format!("{}{}", self.base_url.as_str().trim_end_matches('/'), request.path);
        let mut builder = self
            .http
            .request(request.method.clone(), url)
            .query(&request.query)
            .bearer_auth(self.token.expose_secret());
        if let Some(body) = &request.body {
            builder = builder.header(CONTENT_TYPE, &body.content_type).body(body.bytes.clone());
        }
        let response = builder.send().await.map_err(root_cause)?;
        let retry_after =
            response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        Ok(Response {
            status: response.status().as_u16(),
            retry_after: retry_after.map(Duration::from_secs),
            body: response.bytes().await.map_err(root_cause)?.into(),
        })
    }
}

pub(crate) fn root_cause(error: reqwest::Error) -> String {
    let causes = std::iter::successors(Some(&error as &dyn Error), |&cause| cause.source());
    causes.last().unwrap_or(&error).to_string()
}
