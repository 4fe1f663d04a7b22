//! The clock, randomness and the log.

use std::rc::Rc;

use async_trait::async_trait;
use jiff::{SignedDuration, Timestamp};
use mnemose_store::{Level, Runtime, ServiceError};
use uuid::Uuid;
use worker::{Delay, Env, console_error, console_log, console_warn, js_sys::Date};

pub(crate) struct Workerd(pub Rc<Env>);

#[async_trait(?Send)]
impl Runtime for Workerd {
    fn now(&self) -> Timestamp {
        Timestamp::UNIX_EPOCH + SignedDuration::from_millis(Date::now() as i64)
    }

    async fn pause(&self, duration: SignedDuration) {
        Delay::from(duration.unsigned_abs()).await;
    }

    fn random_uuid(&self) -> Uuid {
        Uuid::new_v4()
    }

    fn entropy(&self) -> Result<[u8; 32], ServiceError> {
        let mut bytes = [0; 32];
        getrandom::fill(&mut bytes)
            .map_err(|error| ServiceError::new("the random number generator", error))?;
        Ok(bytes)
    }

    fn variable(&self, name: &'static str) -> Result<String, ServiceError> {
        Ok(self.0.var(name).map_err(|error| ServiceError::new(name, error))?.to_string())
    }

    fn log(&self, level: Level, event: &str, mut details: serde_json::Value) {
        details["level"] = serde_json::json!(level);
        details["event"] = event.into();
        match level {
            Level::Info => console_log!("{details}"),
            Level::Warn => console_warn!("{details}"),
            Level::Error => console_error!("{details}"),
        }
    }
}
