//! The extensions that may own something in their clouds.

use std::collections::BTreeMap;

use mnemose_providers::Config;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holdings {
    /// A generated passphrase, encrypted with the user's. It encrypts the notes, so that a run pays
    /// for scrypt once however many it writes.
    pub key: Option<String>,
    pub by_name: BTreeMap<String, Holding>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holding {
    /// The last settings under which it could plan, and so those with which it is taken down.
    pub config: Config,
    /// An age file.
    pub notes: Option<String>,
}

impl Holdings {
    pub fn is_empty(&self) -> bool {
        self.by_name.is_empty()
    }

    /// A key is replaced only when it cannot be opened, and then neither can the notes.
    pub(crate) fn claim(&mut self, name: &str, config: &Config, key: &str) {
        if self.key.as_deref() != Some(key) {
            self.key = Some(key.into());
            self.by_name.values_mut().for_each(|holding| holding.notes = None);
        }
        self.by_name.entry(name.into()).or_default().config = config.clone();
    }

    pub(crate) fn release(&mut self, name: &str) {
        self.by_name.remove(name);
        if self.is_empty() {
            self.key = None;
        }
    }
}
