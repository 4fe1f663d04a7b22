use mnemose_domain::lifecycle::IllegalStep;

use crate::{DatabaseError, ServiceError};

/// A failure that is no fault of the caller's.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the database failed: {0}")]
    Database(#[from] DatabaseError),
    #[error(transparent)]
    Service(#[from] ServiceError),
    #[error("a stored record cannot be read: {0}")]
    Unreadable(String),
    #[error("other writers kept coming first")]
    Contended,
    #[error(transparent)]
    IllegalStep(#[from] IllegalStep),
}
