//! KV's values and R2's objects. Both are bytes with attributes under a key, and share one file.

mod archive;
mod bucket;
mod namespace;

use std::path::Path;

pub(crate) use archive::Archive;
pub use bucket::replace_bucket;
pub use namespace::replace_namespace;

use crate::Stores;
use crate::error::Result;
use crate::manifest::EntriesPart;
use crate::tally::Tallies;

/// How many values or objects are on their way, and so in memory, at once.
const AT_ONCE: usize = 8;

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Namespace,
    Bucket,
}

impl Kind {
    /// The store's name within a backup.
    fn store(self, role: &str) -> String {
        match self {
            Self::Namespace => format!("kv/{role}"),
            Self::Bucket => format!("r2/{role}"),
        }
    }

    pub fn count(self, stores: &Tallies) -> u64 {
        let prefix = self.store("");
        stores.iter().filter(|(store, _)| store.starts_with(&prefix)).map(|(_, tally)| tally.count).sum()
    }
}

pub(crate) async fn save(stores: &Stores<'_>, folder: &Path, progress: &dyn Fn(&str)) -> Result<EntriesPart> {
    let mut writer = archive::Writer::create(folder)?;
    for (role, id) in &stores.namespaces {
        progress(&format!("reading the namespace {role}"));
        namespace::save(stores.account, id, role, &mut writer).await?;
    }
    for (role, name) in &stores.buckets {
        progress(&format!("reading the bucket {role}"));
        bucket::save(stores.objects, name, role, &mut writer).await?;
    }
    writer.finish()
}
