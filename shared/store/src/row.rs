//! Turns rows into types.

use jiff::Timestamp;
pub(crate) use jiff::fmt::serde::timestamp::millisecond;
use serde::{Deserialize, de::DeserializeOwned};

use crate::{Rows, StoreError};

/// A time as it is stored.
#[derive(Deserialize)]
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

/// Reads SQLite's 0 or 1.
pub(crate) fn flag<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    Ok(u8::deserialize(deserializer)? != 0)
}
