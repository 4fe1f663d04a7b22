//! The folder in which one `mnemose dev` keeps everything.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use miette::{Result, miette};
use mnemose_installer::Error;
use mnemose_installer::state::Passphrase;
use secrecy::ExposeSecret;
use tokio::time::{Instant, sleep};
use url::Url;

use crate::files::{WORK_DIR, create_private_folder, write_private};

const LOCK: &str = "dev.lock";
const LOGIN: &str = "dev.json";

/// Held by this process alone. The system releases both locks however their holders end.
pub struct DataDir {
    path: PathBuf,
    _lock: File,
    /// The harness's stderr. It carries a lock of its own, which the harness inherits with it, so
    /// a new `dev` waits for the harness of one that was killed to finish shutting down.
    log: File,
}

impl DataDir {
    pub async fn claim(path: &Path) -> Result<Self> {
        create_private_folder(path)?;
        let path = fs::canonicalize(path).map_err(Error::file("find", path))?;
        let in_use = || {
            let help = "stop it, or give this one its own --data-dir and --port";
            miette!(help = help, "another `mnemose dev` is using the data folder {}", path.display())
        };
        let lock = locked(&path.join(LOCK), Duration::from_millis(200)).await?.ok_or_else(in_use)?;
        let log = locked(&path.join("harness.log"), Duration::from_secs(20)).await?.ok_or_else(in_use)?;
        Ok(Self { path, _lock: lock, log })
    }

    /// The login of the `dev` that runs in the current folder or one above it.
    pub fn running_login() -> Option<PathBuf> {
        let is_running = |folder: &PathBuf| {
            File::open(folder.join(LOCK))
                .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
        };
        let here = std::env::current_dir().ok()?;
        here.ancestors().map(|folder| folder.join(WORK_DIR)).find(is_running).map(|folder| folder.join(LOGIN))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn login_path(&self) -> PathBuf {
        self.path.join(LOGIN)
    }

    pub fn log_path(&self) -> PathBuf {
        self.path.join("harness.log")
    }

    /// Empties the log, and gives a handle to it.
    pub fn start_log(&self) -> Result<File, Error> {
        self.log
            .set_len(0)
            .and_then(|()| self.log.try_clone())
            .map_err(Error::file("write", &self.log_path()))
    }

    /// The file's presence says that the install is verified.
    pub fn withdraw_login(&self) -> Result<(), Error> {
        match fs::remove_file(self.login_path()) {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                Err(Error::file("remove", &self.login_path())(error))
            }
            _ => Ok(()),
        }
    }

    pub fn state_url(&self) -> Result<String> {
        let url = Url::from_file_path(self.path.join("state"));
        url.map(Into::into).map_err(|()| miette!("{} cannot be written as a URL", self.path.display()))
    }

    pub fn passphrase(&self) -> Result<String, Error> {
        let path = self.path.join("passphrase");
        if !path.exists() {
            write_private(&path, Passphrase::generate()?.expose_secret())?;
        }
        fs::read_to_string(&path).map_err(Error::file("read", &path))
    }
}

/// `None` if someone else still holds the lock when `patience` runs out.
async fn locked(path: &Path, patience: Duration) -> Result<Option<File>, Error> {
    let file = File::options().create(true).append(true).open(path).map_err(Error::file("open", path))?;
    let deadline = Instant::now() + patience;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(Some(file)),
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => {
                sleep(Duration::from_millis(20)).await
            }
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => return Err(Error::file("lock", path)(error)),
        }
    }
}
