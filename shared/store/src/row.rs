//! Turns rows into types.

use std::fmt::Display;

use jiff::Timestamp;
pub(crate) use jiff::fmt::serde::timestamp::millisecond;
use serde::{Deserialize, de::DeserializeOwned};

use crate::{Rows, StoreError};

/// A time as it is stored.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub(crate) struct Millis(#[serde(with = "millisecond::required")] pub Timestamp);

pub(crate) fn all<T: DeserializeOwned>(rows: Rows) -> Result<Vec<T>, StoreError> {
    rows.into_iter().map(|row| serde_json::from_value(row.into()).map_err(unreadable)).collect()
}

pub(crate) fn first<T: DeserializeOwned>(rows: Rows) -> Result<Option<T>, StoreError> {
    Ok(all(rows)?.into_iter().next())
}

pub(crate) fn unreadable(cause: impl ToString) -> StoreError {
    StoreError::Unreadable(cause.to_string())
}

pub(crate) fn json<T: DeserializeOwned>(text: &str) -> Result<T, StoreError> {
    serde_json::from_str(text).map_err(unreadable)
}

/// Reads a column that holds JSON text.
pub(crate) fn json_column<'de, D: serde::Deserializer<'de>, T: DeserializeOwned>(
    deserializer: D,
) -> Result<T, D::Error> {
    serde_json::from_str(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
}

/// This release must not act on what a later one wrote.
pub(crate) fn require_format(what: impl Display, found: u32, known: u32) -> Result<(), StoreError> {
    if found == known {
        Ok(())
    } else {
        Err(unreadable(format!("{what} has format {found}, and this release knows {known}")))
    }
}

/// Reads SQLite's 0 or 1.
pub(crate) fn flag<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    Ok(u8::deserialize(deserializer)? != 0)
}
