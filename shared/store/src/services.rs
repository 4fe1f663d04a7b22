//! The world outside, as the use cases see it. `mnemose-edge` supplies Cloudflare's.

use std::{fmt::Display, rc::Rc};

use async_trait::async_trait;
use jiff::{SignedDuration, Timestamp};
use mnemose_domain::id::{Id, Uuid};

use crate::Database;

#[derive(Clone)]
pub struct Services {
    pub db: Rc<dyn Database>,
    pub assets: Rc<dyn Bucket>,
    pub reports: Rc<dyn Bucket>,
    pub config: Rc<dyn Namespace>,
    pub sessions: Rc<dyn Namespace>,
    pub commands: Rc<dyn Queue>,
    pub events: Rc<dyn Queue>,
    pub web: Rc<dyn Web>,
    pub runtime: Rc<dyn Runtime>,
}

#[async_trait(?Send)]
pub trait Bucket {
    async fn put(&self, key: &str, content: Vec<u8>) -> Result<(), ServiceError>;
    async fn get(&self, key: &str) -> Result<Option<Vec<u8>>, ServiceError>;
    async fn delete(&self, key: &str) -> Result<(), ServiceError>;
}

/// Keys and values that may be a minute out of date.
#[async_trait(?Send)]
pub trait Namespace {
    async fn get(&self, key: &str) -> Result<Option<String>, ServiceError>;
    async fn put(&self, key: &str, value: &str, lifetime: Option<SignedDuration>)
    -> Result<(), ServiceError>;
}

#[async_trait(?Send)]
pub trait Web {
    /// The text at `url`. Any answer but 200, a redirect included, is an error.
    async fn get(&self, url: &str) -> Result<String, ServiceError>;
}

#[async_trait(?Send)]
pub trait Queue {
    /// Sends up to 100 messages, as text.
    async fn send(&self, messages: Vec<String>) -> Result<(), ServiceError>;
}

pub trait Runtime {
    /// The time, in whole milliseconds.
    fn now(&self) -> Timestamp;
    fn random_uuid(&self) -> Uuid;
    /// Random bytes that are fit for a secret.
    fn entropy(&self) -> Result<[u8; 32], ServiceError>;
    /// One of the Worker's variables or secrets.
    fn variable(&self, name: &'static str) -> Result<String, ServiceError>;
    /// Writes one line of the structured log. `event` is a stable name to search for.
    fn log(&self, level: Level, event: &str, details: serde_json::Value);
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Info,
    Warn,
    Error,
}

#[derive(Debug, thiserror::Error)]
#[error("{service} failed: {cause}")]
pub struct ServiceError {
    service: &'static str,
    cause: String,
}

impl ServiceError {
    pub fn new(service: &'static str, cause: impl Display) -> Self {
        Self { service, cause: cause.to_string() }
    }
}

impl Services {
    pub(crate) fn new_id<Kind>(&self) -> Id<Kind> {
        Id::new(self.runtime.random_uuid())
    }
}
