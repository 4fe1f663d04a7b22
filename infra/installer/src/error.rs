use std::fmt::Display;
use std::path::Path;

use miette::Diagnostic;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Something that the user can mend, and how.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, Diagnostic)]
#[error("{cause}")]
pub struct Problem {
    pub cause: String,
    #[help]
    pub remedy: String,
}

#[derive(Debug, thiserror::Error, Diagnostic)]
pub enum Error {
    /// Everything that stands in the way, so that one more run is enough.
    #[error("{}", .0.iter().map(|problem| problem.cause.as_str()).collect::<Vec<_>>().join("; "))]
    Problems(#[related] Vec<Problem>),
    #[error(transparent)]
    Cloudflare(#[from] mnemose_cloudflare::Error),
    #[error("cannot apply the migration {name}: {cause}")]
    Migration { name: String, cause: mnemose_cloudflare::Error },
    #[error("cannot {action}: {cause}")]
    Wrangler { action: String, cause: mnemose_cloudflare::wrangler::WranglerError },
    #[error(transparent)]
    Store(#[from] mnemose_store::StoreError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Http(#[from] mnemose_client::http::HttpError),
    #[error("cannot use the installer's state: {0}")]
    State(#[from] object_store::Error),
    #[error("cannot {action} {path}: {cause}")]
    File { action: &'static str, path: String, cause: std::io::Error },
    #[error("the system gave no random bytes: {0}")]
    Random(getrandom::Error),
    #[error("verification failed: {}", .0.join("; "))]
    Unverified(Vec<String>),
    #[error("{failure}")]
    #[diagnostic(help(
        "release {version} was put back and passes its checks; mend the cause, then install again"
    ))]
    RolledBack { failure: Box<Error>, version: String },
    #[error("{failure}\nThe return to release {version} failed too: {second}")]
    #[diagnostic(help("run `mnemose verify` to see where things stand; docs/runbook.md has the next steps"))]
    NotRolledBack { failure: Box<Error>, version: String, second: Box<Error> },
    #[error(transparent)]
    #[diagnostic(transparent)]
    Backup(#[from] mnemose_backup::BackupError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Gateway(#[from] mnemose_client::ClientError),
}

impl Problem {
    pub fn new(cause: impl Display, remedy: impl Display) -> Self {
        Self { cause: cause.to_string(), remedy: remedy.to_string() }
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self::Problems(vec![problem])
    }
}

impl Error {
    /// For `map_err`: names what was being done to which file.
    pub fn file(action: &'static str, path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        let path = path.display().to_string();
        move |cause| Self::File { action, path, cause }
    }

    pub(crate) fn unless_empty(problems: Vec<Problem>) -> Result<()> {
        if problems.is_empty() { Ok(()) } else { Err(Self::Problems(problems)) }
    }
}
