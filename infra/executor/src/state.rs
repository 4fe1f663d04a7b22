//! The folder that is one executor's own: its key, its journal and its copies of the repository.

use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use age::x25519::Identity;
use mnemose_domain::id::PrincipalId;
use secrecy::ExposeSecret;

use crate::Error;

const LOCK: &str = "executor.lock";
const KEY: &str = "key.txt";

pub struct State {
    folder: PathBuf,
    pub identity: Identity,
    _lock: File,
}

/// A member's id is of one install only, and outlasts a new token and a move of the gateway.
pub fn default_state_dir(member: PrincipalId) -> Result<PathBuf, Error> {
    let absolute = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let home = absolute("XDG_STATE_HOME").or_else(|| Some(absolute("HOME")?.join(".local/state")));
    let home = home.ok_or_else(|| Error::new("HOME is not set", "name a folder with --state-dir"))?;
    Ok(home.join("mnemose/executors").join(member.to_string()))
}

impl State {
    pub fn claim(folder: &Path) -> Result<Self, Error> {
        let help = "name an empty folder of your own with --state-dir";
        let unusable =
            |error: io::Error| Error::new(format!("cannot use {}: {error}", folder.display()), help);
        fs::create_dir_all(folder).map_err(unusable)?;
        let folder = folder.canonicalize().map_err(unusable)?;
        // Parts of it are emptied at every start.
        if !folder.join(LOCK).exists() && fs::read_dir(&folder).map_err(unusable)?.next().is_some() {
            return Err(Error::new(format!("{} holds files that are no executor's", folder.display()), help));
        }
        fs::set_permissions(&folder, Permissions::from_mode(0o700)).map_err(unusable)?;
        let lock = File::create(folder.join(LOCK)).map_err(unusable)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::Error(error) => unusable(error),
            TryLockError::WouldBlock => Error::new(
                format!("another executor is using {}", folder.display()),
                "stop it, or give this one a token and a folder of its own",
            ),
        })?;
        let identity = identity(&folder.join(KEY)).map_err(|error| {
            let cause = format!("cannot read the key in {}: {error}", folder.join(KEY).display());
            Error::new(cause, "restore it, or start afresh with a new token and a new --state-dir")
        })?;
        let state = Self { folder, identity, _lock: lock };
        // What cannot be removed, such as a file that a local task made as root, harms no later job.
        let _ = fs::remove_dir_all(state.scratch());
        [state.scratch(), state.journal()].iter().try_for_each(fs::create_dir_all).map_err(unusable)?;
        Ok(state)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn scratch(&self) -> PathBuf {
        self.folder.join("scratch")
    }

    pub fn journal(&self) -> PathBuf {
        self.folder.join("journal")
    }
}

fn identity(path: &Path) -> io::Result<Identity> {
    match fs::read_to_string(path) {
        Ok(text) => text.trim().parse().map_err(|_| io::Error::other("it is not an age identity")),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            #[expect(deprecated, reason = "`secret set` and the gateway take only X25519 recipients")]
            let identity = Identity::generate();
            write_durably(path, format!("{}\n", identity.to_string().expose_secret()).as_bytes())?;
            Ok(identity)
        }
        Err(error) => Err(error),
    }
}

/// After a crash or a power cut, the file is the old one or the new one. Only its owner can read it.
pub fn write_durably(path: &Path, content: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(content)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    File::open(folder)?.sync_all()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_is_private_serves_one_executor_and_keeps_its_key() {
        let folder = tempfile::tempdir().unwrap();
        let first = State::claim(folder.path()).unwrap();
        let refusal = State::claim(folder.path()).err().unwrap();
        assert!(refusal.to_string().starts_with("another executor"), "{refusal}");
        let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        assert_eq!((mode(folder.path()), mode(&folder.path().join(KEY))), (0o700, 0o600));

        let key = first.identity.to_public().to_string();
        fs::write(first.scratch().join("left"), "").unwrap();
        drop(first);
        let second = State::claim(folder.path()).unwrap();
        assert_eq!(second.identity.to_public().to_string(), key);
        assert_eq!(fs::read_dir(second.scratch()).unwrap().count(), 0);
    }

    #[test]
    fn a_folder_with_other_files_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("scratch")).unwrap();
        fs::write(folder.path().join("scratch/notes"), "").unwrap();
        assert!(State::claim(folder.path()).is_err());
        assert!(folder.path().join("scratch/notes").exists());
    }
}
