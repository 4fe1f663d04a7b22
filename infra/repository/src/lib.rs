//! A team's Ansible repository, as `apply` pins it and as an executor runs it.
//!
//! Both get their copy the same way: git checks an index out under no configuration but the
//! project's own `.gitattributes`. So a folder and its commit agree, whatever machine wrote them.

mod checkout;
mod contents;
mod error;
mod git;
mod inventory;
pub mod own;
mod snapshot;

pub use crate::{checkout::Checkout, error::Error, inventory::servers_of, snapshot::Snapshot};

pub const MAX_FILES: usize = 50_000;
pub const MAX_BYTES: u64 = 512 * 1024 * 1024;
