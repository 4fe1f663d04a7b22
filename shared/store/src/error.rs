use crate::DatabaseError;

/// A failure that is no fault of the caller's. Trying again is always safe.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the database failed: {0}")]
    Database(#[from] DatabaseError),
    #[error("a stored record cannot be read: {0}")]
    Unreadable(String),
}
