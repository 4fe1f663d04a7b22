//! The clock, randomness and the log.

use jiff::{SignedDuration, Timestamp};
use mnemose_store::{Level, Runtime, ServiceError};
use uuid::Uuid;
use worker::{Date, Env, console_error, console_log, console_warn};

const BUILD_VARIABLE: &str = "MNEMOSE_BUILD";

pub(crate) struct Workerd(pub Env);

impl Runtime for Workerd {
    fn now(&self) -> Timestamp {
        Timestamp::UNIX_EPOCH + SignedDuration::from_millis(Date::now().as_millis().cast_signed())
    }

    fn random_uuid(&self) -> Uuid {
        Uuid::new_v4()
    }

    fn build(&self) -> Result<String, ServiceError> {
        let build = self.0.var(BUILD_VARIABLE).map_err(|error| ServiceError::new(BUILD_VARIABLE, error))?;
        Ok(build.to_string())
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
