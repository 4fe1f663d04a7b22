//! The terms in which intent and observation are compared.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

/// Listed in the order of creation. Cloudflare allows deletion in the reverse order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    StateBucket,
    Database,
    Namespace,
    Bucket,
    Queue,
    AccessPolicy,
    AccessApplication,
    Migration,
    Worker,
    Consumer,
    DnsRecord,
    Route,
    Seed,
    Setting,
    /// Whatever an extension plans. Its name begins with its kind.
    Extension,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Address {
    pub kind: Kind,
    pub name: String,
}

/// The properties of a resource that the installer keeps as declared, as a person would read them.
pub type Fields = BTreeMap<String, String>;

impl Kind {
    pub fn named(self, name: impl Into<String>) -> Address {
        Address { kind: self, name: name.into() }
    }

    /// Such a resource is never replaced, and only `destroy` deletes it.
    pub fn holds_data(self) -> bool {
        matches!(self, Self::Database | Self::Namespace | Self::Bucket)
    }
}

pub(crate) fn fields<const N: usize>(pairs: [(&str, &dyn fmt::Display); N]) -> Fields {
    pairs.into_iter().map(|(name, value)| (name.to_owned(), value.to_string())).collect()
}

/// A list as one field, whatever its order.
pub(crate) fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    let mut items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    items.sort();
    if items.is_empty() { "none".to_owned() } else { items.join(", ") }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::StateBucket => "state bucket",
            Self::Database => "D1 database",
            Self::Namespace => "KV namespace",
            Self::Bucket => "R2 bucket",
            Self::Queue => "queue",
            Self::AccessPolicy => "Access policy",
            Self::AccessApplication => "Access application",
            Self::Migration => "migration",
            Self::Worker => "Worker",
            Self::Consumer => "consumer of",
            Self::DnsRecord => "DNS record",
            Self::Route => "route",
            Self::Seed => "seed of",
            Self::Setting => "KV key",
            Self::Extension => "extension",
        })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            Kind::Extension => formatter.write_str(&self.name),
            kind => write!(formatter, "{kind} {}", self.name),
        }
    }
}
