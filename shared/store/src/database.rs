//! All that the store asks of a database: to run statements as one transaction.

use std::{borrow::Cow, fmt::Display};

use async_trait::async_trait;
use jiff::Timestamp;
use mnemose_domain::{
    evidence::Phase,
    id::Id,
    lifecycle::State,
    principal::{Role, Scope},
    tenant::{ArtifactKind, InstallStatus, Status, Tier},
};

use crate::events::EventKind;

#[async_trait(?Send)]
pub trait Database {
    /// Runs all of the statements or none, and gives the rows of each. After an error the caller
    /// cannot tell which, since it may be only the reply that was lost.
    async fn batch(&self, statements: Vec<Statement>) -> Result<Vec<Rows>, DatabaseError>;
}

pub type Rows = Vec<serde_json::Map<String, serde_json::Value>>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Statement {
    pub sql: Cow<'static, str>,
    pub params: Vec<Value>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Value {
    Null,
    Integer(i64),
    Text(String),
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct DatabaseError(String);

impl DatabaseError {
    pub fn new(cause: impl Display) -> Self {
        Self(cause.to_string())
    }

    /// D1 passes on SQLite's message but not its error code.
    pub(crate) fn is_conflict(&self) -> bool {
        self.0.contains("UNIQUE constraint failed")
    }
}

/// A [`Statement`] from its SQL and the values of `?1`, `?2` and so on.
macro_rules! sql {
    ($sql:expr $(, $param:expr)* $(,)?) => {
        $crate::Statement { sql: $sql.into(), params: vec![$($crate::Value::from($param)),*] }
    };
}
pub(crate) use sql;

/// Runs a batch whose size is known, so that its results can be taken apart by a pattern.
pub(crate) async fn query<const N: usize>(
    db: &dyn Database,
    statements: [Statement; N],
) -> Result<[Rows; N], DatabaseError> {
    let results = db.batch(statements.into()).await?;
    let count = results.len();
    results.try_into().map_err(|_| DatabaseError::new(format!("{N} statements gave {count} results")))
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Integer(number)
    }
}

impl From<u32> for Value {
    fn from(number: u32) -> Self {
        Self::Integer(number.into())
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Integer(flag.into())
    }
}

impl From<Timestamp> for Value {
    fn from(time: Timestamp) -> Self {
        Self::Integer(time.as_millisecond())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<serde_json::Value> for Value {
    fn from(json: serde_json::Value) -> Self {
        Self::Text(json.to_string())
    }
}

impl<Kind> From<Id<Kind>> for Value {
    fn from(id: Id<Kind>) -> Self {
        Self::Text(id.to_string())
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// These are stored under the names that serde gives them, and read back through it.
macro_rules! stored_by_name {
    ($($kind:ty),*) => {$(
        impl From<$kind> for Value {
            fn from(variant: $kind) -> Self {
                serde_json::json!(variant).as_str().into()
            }
        }
    )*};
}

stored_by_name!(mnemose_catalog::hosting::Stage, mnemose_domain::backup::State);
stored_by_name!(ArtifactKind, EventKind, InstallStatus, Phase, Role, Scope, State, Status, Tier);
