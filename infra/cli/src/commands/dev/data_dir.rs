//! The folder in which one `mnemose dev` keeps everything.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use miette::{Result, miette};
use mnemose_installer::settings::Variables;
use mnemose_installer::state::Passphrase;
use mnemose_installer::{Error, Installed};
use secrecy::ExposeSecret;
use tokio::time::{Instant, sleep};
use url::Url;

use crate::commands::target::REPORT;
use crate::files::{IGNORE_ALL, WORK_DIR, create_private_folder, write_private};
use crate::login::Login;

const DEMO: &str = "demo";
const LOCK: &str = "dev.lock";
const LOG: &str = "harness.log";
const LOGIN: &str = "dev.json";

/// What `dev` alone writes in its folder.
const ENTRIES: [&str; 8] = [DEMO, LOCK, LOGIN, LOG, "backups", "cloudflare", "passphrase", "state"];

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
        if !path.join(LOCK).exists() {
            move_in(path)?;
        }
        let path = fs::canonicalize(path).map_err(Error::file("find", path))?;
        let in_use = || {
            let help = "stop it, or give this one its own --data-dir and --port";
            miette!(help = help, "another `mnemose dev` is using the data folder {}", path.display())
        };
        let lock = locked(&path.join(LOCK), Duration::from_millis(200)).await?.ok_or_else(in_use)?;
        let log = locked(&path.join(LOG), Duration::from_secs(20)).await?.ok_or_else(in_use)?;
        Ok(Self { path, _lock: lock, log })
    }

    /// The demo replaces the catalog, so it must never take over a folder with anyone's own.
    pub fn reserve_for_demo(&self) -> Result<()> {
        let mark = self.path.join(DEMO);
        if !mark.exists() && self.path.join("cloudflare").exists() {
            let help = "give the demo a --data-dir of its own, or none";
            return Err(miette!(help = help, "{} holds an install that is not a demo", self.path.display()));
        }
        Ok(write_private(&mark, "")?)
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

    /// After a run that used the variables of a `dev`, puts the root token that is now valid in its login.
    pub fn renew_login(variables: &Variables, installed: &Installed) -> Result<()> {
        let state =
            variables.get("PULUMI_BACKEND_URL").and_then(|url| Url::parse(url).ok()?.to_file_path().ok());
        let Some(path) = state.map(|state| state.with_file_name(LOGIN)) else { return Ok(()) };
        let renewed = Login::new(&installed.api_url, &installed.root_token);
        match Login::load(&path) {
            Ok(login) if login.api_url == renewed.api_url && login.token != renewed.token => {
                Ok(renewed.with_env(login.env).save(&path)?)
            }
            _ => Ok(()),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn login_path(&self) -> PathBuf {
        self.path.join(LOGIN)
    }

    pub fn log_path(&self) -> PathBuf {
        self.path.join(LOG)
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

/// Readies a folder that `dev` has not used before, and that may hold files of the user's.
fn move_in(folder: &Path) -> Result<()> {
    let ignore_file = folder.join(".gitignore");
    let ignored = fs::read_to_string(&ignore_file).ok();
    let clash = ENTRIES.into_iter().find(|name| folder.join(name).exists());
    if let Some(name) = clash.or(ignored.as_ref().filter(|text| *text != IGNORE_ALL).map(|_| ".gitignore")) {
        return Err(miette!(
            help = "give --data-dir a folder of its own",
            "{} already holds a {name} that is not Mnemose's",
            folder.display()
        ));
    }
    if ignored.is_none() {
        let ours = ENTRIES.into_iter().chain([".gitignore", "environments", REPORT]);
        fs::write(&ignore_file, ours.map(|name| format!("/{name}\n")).collect::<String>())
            .map_err(Error::file("write", &ignore_file))?;
    }
    Ok(())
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
