//! The world outside, as the use cases see it. `mnemose-edge` supplies Cloudflare's.

use std::{fmt::Display, rc::Rc};

use async_trait::async_trait;
use jiff::{SignedDuration, Timestamp};
use mnemose_domain::{
    id::{Id, Uuid},
    key::{KEY_SECRET, Key},
    system::{PROFILE_VARIABLE, Profile},
};

use crate::{Database, StoreError};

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
    /// Never follows a redirect. After an error the caller cannot tell whether the request arrived.
    /// No error quotes the request.
    async fn send(&self, request: WebRequest) -> Result<WebReply, ServiceError>;
}

/// May hold secrets, so nothing prints it.
#[derive(Clone)]
pub struct WebRequest {
    pub method: String,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Option<String>,
    pub time_limit: SignedDuration,
    /// Reading stops just past this.
    pub max_reply_bytes: usize,
}

pub struct WebReply {
    pub status: u16,
    pub body: Vec<u8>,
}

#[async_trait(?Send)]
pub trait Queue {
    /// Sends up to 100 messages, as text.
    async fn send(&self, messages: Vec<String>) -> Result<(), ServiceError>;
}

#[async_trait(?Send)]
pub trait Runtime {
    /// The time, in whole milliseconds.
    fn now(&self) -> Timestamp;
    async fn pause(&self, duration: SignedDuration);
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

    pub fn cause(&self) -> &str {
        &self.cause
    }
}

impl Services {
    pub fn profile(&self) -> Result<Profile, StoreError> {
        Ok(Profile::named(&self.runtime.variable(PROFILE_VARIABLE)?))
    }

    pub fn install_key(&self) -> Result<Key, StoreError> {
        Ok(self
            .runtime
            .variable(KEY_SECRET)?
            .parse()
            .map_err(|cause| ServiceError::new(KEY_SECRET, cause))?)
    }

    pub(crate) fn new_id<Kind>(&self) -> Id<Kind> {
        Id::new(self.runtime.random_uuid())
    }
}
