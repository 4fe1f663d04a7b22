use std::io;
use std::path::{Path, PathBuf};

pub(crate) type Result<T> = std::result::Result<T, BackupError>;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum BackupError {
    #[error(transparent)]
    #[diagnostic(help("run the command again once the cause is mended"))]
    Cloudflare(#[from] mnemose_cloudflare::Error),

    #[error("cannot use {}: {cause}", path.display())]
    #[diagnostic(help("check the path, its permissions and the free space on its disk"))]
    File { path: PathBuf, cause: io::Error },

    #[error("the local SQLite failed: {0}")]
    #[diagnostic(help("check the free space for the backup and in the temporary folder (TMPDIR)"))]
    Sqlite(rusqlite::Error),

    #[error("{} already exists", .0.display())]
    #[diagnostic(help("a backup never overwrites anything; name a folder that does not exist yet"))]
    FolderExists(PathBuf),

    #[error("{} has no manifest.json, so it is not a backup, or one that was never finished", .0.display())]
    #[diagnostic(help("name the folder of a finished backup"))]
    Unfinished(PathBuf),

    #[error("the backup in {} has format {found}, and this release reads formats up to {known}", folder.display())]
    #[diagnostic(help("use the release of Mnemose that took the backup, or a later one"))]
    NewerFormat { folder: PathBuf, found: u64, known: u64 },

    #[error("the backup in {} is damaged: {cause}", folder.display())]
    #[diagnostic(help("use another copy of it, or another backup"))]
    Damaged { folder: PathBuf, cause: String },

    #[error("the table {table} cannot be copied: {cause}")]
    #[diagnostic(help("docs/backup-format.md lists what a database may hold"))]
    Unsupported { table: String, cause: &'static str },

    #[error("D1's reply cannot be read: {0}")]
    #[diagnostic(help("run the command again"))]
    Unreadable(String),

    #[error("no consistent copy of the database could be taken: {0}")]
    #[diagnostic(help("run the command again when the install is less busy and no migration is running"))]
    Unsettled(String),

    #[error("the migration {name} does not apply to the backup: {cause}")]
    #[diagnostic(help("restore with the release that took the backup, and then upgrade"))]
    Migration { name: String, cause: rusqlite::Error },

    #[error("the restored database is not what was sent to it: {0}")]
    #[diagnostic(help("something wrote to it during the restore; run the restore again"))]
    NotRestored(String),

    #[error(
        "KV keeps failing to change {count} of the keys in the namespace {namespace}, such as {example:?}"
    )]
    #[diagnostic(help("check the account's daily quota of KV writes, and run the restore again"))]
    KeysRefused { namespace: String, count: usize, example: String },
}

impl From<rusqlite::Error> for BackupError {
    fn from(cause: rusqlite::Error) -> Self {
        Self::Sqlite(cause)
    }
}

pub(crate) fn at(path: &Path) -> impl Fn(io::Error) -> BackupError {
    |cause| BackupError::File { path: path.into(), cause }
}

pub(crate) fn damaged(folder: &Path, cause: impl ToString) -> BackupError {
    BackupError::Damaged { folder: folder.into(), cause: cause.to_string() }
}
