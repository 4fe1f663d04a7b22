//! An exact copy of a D1 database, and back. D1's own export rounds large integers and changes some
//! text, so rows travel through ordinary queries instead.

mod journal;
mod local;
mod page;
mod record;
mod remote;
mod replace;
mod schema;
mod snapshot;
mod spool;
mod sql;

use std::collections::BTreeSet;
use std::path::Path;

use mnemose_cloudflare::Account;
use serde::{Deserialize, Serialize};

pub use self::local::LocalDatabase;
use self::remote::Remote;
pub use self::replace::replace_database;
use self::schema::{SEQUENCES, Schema};
use crate::error::Result;
use crate::folder::Seal;
use crate::manifest::DatabasePart;
use crate::tally::{self, Tallies};

const FILE: &str = "database.sqlite";

/// What two copies of a database must agree on.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Fingerprint {
    /// Such as "index events_due". D1 may drop comments from a definition, so its text is left out.
    schema: BTreeSet<String>,
    tables: Tallies,
}

impl Fingerprint {
    fn new(schema: &Schema, tables: Tallies) -> Self {
        let names =
            schema.definitions.iter().map(|definition| format!("{} {}", definition.kind, definition.name));
        Self { schema: names.collect(), tables }
    }

    pub fn rows(&self) -> u64 {
        self.tables.iter().filter(|(name, _)| *name != SEQUENCES).map(|(_, tally)| tally.count).sum()
    }

    fn difference(&self, found: &Self) -> Option<String> {
        match self.schema.symmetric_difference(&found.schema).next() {
            Some(name) if self.schema.contains(name) => Some(format!("the {name} is missing")),
            Some(name) => Some(format!("the {name} does not belong there")),
            None => tally::difference(&self.tables, &found.tables),
        }
    }
}

pub(crate) async fn save(
    account: &Account,
    id: &str,
    folder: &Path,
    progress: &dyn Fn(&str),
) -> Result<DatabasePart> {
    let remote = Remote { account, id };
    let spool = snapshot::take(remote, progress).await?;
    let path = folder.join(FILE);
    // A source that breaks its own foreign keys, as one that is half restored may, still deserves a
    // backup. Checking it reads every row, so it is asked only when the copy gives cause.
    let dangling_references = match spool.write(&path)? {
        0 => 0,
        _ => remote.dangling_references(&spool.schema).await?,
    };
    Ok(DatabasePart { file: Seal::close(&path)?, contents: spool.fingerprint()?, dangling_references })
}
