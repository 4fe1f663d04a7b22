use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use mnemose_cloudflare::Account;
use mnemose_cloudflare::s3::Objects;

use crate::database::{self, LocalDatabase};
use crate::entries::{self, Archive, Kind};
use crate::error::{Result, damaged};
use crate::folder;
use crate::manifest::{Label, Manifest};

/// What to back up. A store's role is its name within the backup.
pub struct Stores<'a> {
    pub account: &'a Account,
    pub objects: &'a dyn Objects,
    /// The database's id.
    pub database: Option<String>,
    /// Ids by role.
    pub namespaces: BTreeMap<String, String>,
    /// Names by role.
    pub buckets: BTreeMap<String, String>,
}

/// A backup that has been verified.
#[derive(Debug, Clone)]
pub struct Backup {
    folder: PathBuf,
    manifest: Manifest,
}

/// Backs the stores up into a new folder. A failure removes the folder, and a crash leaves it
/// without a manifest.
pub async fn take(
    stores: &Stores<'_>,
    label: Label,
    folder: &Path,
    progress: &dyn Fn(&str),
) -> Result<Backup> {
    folder::create(folder)?;
    fill(stores, label, folder, progress).await.inspect_err(|_| {
        // The first error is the one to report, and what stays behind cannot pass for a backup.
        fs::remove_dir_all(folder).ok();
    })
}

async fn fill(stores: &Stores<'_>, label: Label, folder: &Path, progress: &dyn Fn(&str)) -> Result<Backup> {
    folder::write(folder, ".gitignore", b"*\n")?;
    // An object is stored before the row that names it, so reading in the other order misses none.
    let database = match &stores.database {
        Some(id) => Some(database::save(stores.account, id, folder, progress).await?),
        None => None,
    };
    let entries = entries::save(stores, folder, progress).await?;
    progress("verifying the backup");
    let backup = Backup::verified(folder, Manifest { label, database, entries })?;
    backup.manifest.write(folder)?;
    Ok(backup)
}

impl Backup {
    /// Verifies the backup again, without the network.
    pub fn open(folder: &Path) -> Result<Self> {
        Self::verified(folder, Manifest::read(folder)?)
    }

    fn verified(folder: &Path, manifest: Manifest) -> Result<Self> {
        let backup = Self { folder: folder.into(), manifest };
        if let Some(part) = &backup.manifest.database
            && let Some(fault) = LocalDatabase::restore(folder, part)?.fault(part)?
        {
            return Err(damaged(folder, fault));
        }
        if let Some(fault) = backup.archive()?.fault(&backup.manifest.entries.stores)? {
            return Err(damaged(folder, fault));
        }
        Ok(backup)
    }

    pub fn label(&self) -> &Label {
        &self.manifest.label
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Such as "412 rows, 3 keys, 57 objects".
    pub fn summary(&self) -> String {
        let rows = self.manifest.database.as_ref().map_or(0, |part| part.contents.rows());
        let entries = |kind: Kind| kind.count(&self.manifest.entries.stores);
        [(rows, "row"), (entries(Kind::Namespace), "key"), (entries(Kind::Bucket), "object")]
            .map(|(count, noun)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" }))
            .join(", ")
    }

    /// A scratch copy of the database. Changing it does not change the backup.
    pub fn database(&self) -> Result<Option<LocalDatabase>> {
        self.manifest.database.as_ref().map(|part| LocalDatabase::restore(&self.folder, part)).transpose()
    }

    pub(crate) fn archive(&self) -> Result<Archive> {
        Archive::open(&self.folder, &self.manifest.entries.file)
    }
}
