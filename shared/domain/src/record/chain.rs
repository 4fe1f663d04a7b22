//! The hash chain. Its head stands for every receipt so far, in order.

use super::FORMAT;
use crate::{digest::Digest, id::TenantId};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Chain {
    /// Of the last receipt; 0 before the first.
    pub number: u32,
    pub head: Digest,
}

impl Chain {
    pub fn start(tenant: TenantId) -> Self {
        Self { number: 0, head: Digest::of(format!("mnemose record {FORMAT}\n{tenant}")) }
    }

    #[must_use]
    pub fn with(&self, body: &str) -> Self {
        let number = self.number + 1;
        Self { number, head: Digest::of(format!("{}\n{number}\n{body}", self.head)) }
    }
}
