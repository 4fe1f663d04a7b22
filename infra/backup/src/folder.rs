//! A backup's folder and files: private, and on the disk before the manifest says that they are.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

use rusqlite::{Connection, OpenFlags};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::error::{BackupError, Result, at, damaged};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Seal {
    bytes: u64,
    sha256: String,
}

pub(crate) fn create(folder: &Path) -> Result<()> {
    let parent = parent(folder);
    DirBuilder::new().recursive(true).mode(0o700).create(parent).map_err(at(parent))?;
    DirBuilder::new().mode(0o700).create(folder).map_err(|cause| match cause.kind() {
        ErrorKind::AlreadyExists => BackupError::FolderExists(folder.into()),
        _ => at(folder)(cause),
    })
}

/// After a crash the file is whole or absent.
pub(crate) fn write(folder: &Path, name: &str, contents: &[u8]) -> Result<()> {
    let (draft, path) = (folder.join(format!("{name}.draft")), folder.join(name));
    create_file(&draft).and_then(|mut file| file.write_all(contents)).map_err(at(&draft))?;
    sync(&draft)?;
    sync(folder)?;
    fs::rename(&draft, &path).map_err(at(&path))?;
    sync(folder)?;
    sync(parent(folder))
}

/// A new SQLite file, in a transaction. It needs no journal, since nothing trusts it until it is sealed.
pub(crate) fn create_sqlite(path: &Path) -> Result<Connection> {
    create_file(path).map_err(at(path))?;
    let connection = open_sqlite(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    connection.execute_batch("PRAGMA journal_mode = OFF; PRAGMA foreign_keys = OFF; BEGIN")?;
    Ok(connection)
}

pub(crate) fn read_sqlite(path: &Path) -> Result<Connection> {
    open_sqlite(path, OpenFlags::SQLITE_OPEN_READ_ONLY)
}

fn open_sqlite(path: &Path, flags: OpenFlags) -> Result<Connection> {
    // SQLite takes a relative path that starts with `file:` for a URI.
    Ok(Connection::open_with_flags(std::path::absolute(path).map_err(at(path))?, flags)?)
}

impl Seal {
    /// Syncs a finished file and takes its digest.
    pub fn close(path: &Path) -> Result<Self> {
        sync(path)?;
        Self::read(path).map_err(at(path))
    }

    pub fn check(&self, folder: &Path, name: &str) -> Result<()> {
        let path = folder.join(name);
        let cause = match Self::read(&path) {
            Ok(found) if found == *self => return Ok(()),
            Ok(found) if found.bytes < self.bytes => {
                format!("{name} is cut off after {} of its {} bytes", found.bytes, self.bytes)
            }
            Ok(_) => format!("{name} has changed since it was written"),
            Err(cause) if cause.kind() == ErrorKind::NotFound => format!("{name} is missing"),
            Err(cause) => return Err(at(&path)(cause)),
        };
        Err(damaged(folder, cause))
    }

    fn read(path: &Path) -> io::Result<Self> {
        let (mut file, mut hasher, mut buffer) = (File::open(path)?, Sha256::new(), vec![0; 1 << 20]);
        while let length @ 1.. = file.read(&mut buffer)? {
            hasher.update(&buffer[..length]);
        }
        Ok(Self { bytes: file.metadata()?.len(), sha256: hex::encode(hasher.finalize()) })
    }
}

fn create_file(path: &Path) -> io::Result<File> {
    OpenOptions::new().write(true).create_new(true).mode(0o600).open(path)
}

fn sync(path: &Path) -> Result<()> {
    File::open(path).and_then(|file| file.sync_all()).map_err(at(path))
}

fn parent(folder: &Path) -> &Path {
    folder.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
