//! The files that the command line keeps on the user's machine.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use mnemose_installer::Error;

/// Below the current folder. It holds the data of `mnemose dev`, and each environment's own files.
pub const WORK_DIR: &str = ".mnemose";

pub const IGNORE_ALL: &str = "*\n";

/// Creates a folder that only this user can enter and that git ignores.
pub fn create_private_folder(path: &Path) -> Result<(), Error> {
    if path.is_dir() {
        return Ok(());
    }
    let created = DirBuilder::new().recursive(true).mode(0o700).create(path);
    created.and_then(|()| fs::write(path.join(".gitignore"), IGNORE_ALL)).map_err(Error::file("create", path))
}

/// Writes a file that only this user can read. A reader sees all of it or none.
pub fn write_private(path: &Path, text: &str) -> Result<(), Error> {
    let write = || -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        file.write_all(text.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    };
    write().map_err(Error::file("write", path))
}
