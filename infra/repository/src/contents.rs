//! What a fresh copy holds, and its digest.

use std::{
    collections::BTreeMap,
    fs::{self, File, Permissions},
    io::{self, Read},
    os::unix::{ffi::OsStrExt, fs::PermissionsExt},
    path::{Path, PathBuf},
};

use mnemose_domain::digest::Digest;
use sha2::{Digest as _, Sha256};
use walkdir::{DirEntry, WalkDir};

use crate::{Error, own};

/// Changes with anything that would give the same files another digest.
const FORMAT: &str = "mnemose-repository/1";

/// For each path, its type and the hash of its content or of its link's target.
#[derive(Debug)]
pub(crate) struct Contents(BTreeMap<PathBuf, String>);

impl Contents {
    /// Takes our declarations out of the copy, gives it modes that owe nothing to the umask, and reads it.
    pub fn settle(root: &Path) -> Result<Self, Error> {
        let (mut files, mut links) = (BTreeMap::new(), Vec::new());
        for entry in WalkDir::new(root).contents_first(true).sort_by_file_name() {
            let entry = entry.map_err(|cause| Error::at(root)(cause.into()))?;
            let path = entry.path().strip_prefix(root).unwrap_or(entry.path());
            if let Some(description) = settle(&entry, path).map_err(Error::at(path))? {
                links.extend(entry.path_is_symlink().then(|| path.to_owned()));
                files.insert(path.to_owned(), description);
            }
        }
        let stays = |link: &Path| {
            fs::read_link(link).is_ok_and(|target| target.is_relative())
                && link.canonicalize().is_ok_and(|end| end.starts_with(root))
        };
        match links.into_iter().find(|link| !stays(&root.join(link))) {
            Some(link) => Err(Error::Link(link)),
            None => Ok(Self(files)),
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.keys().map(PathBuf::as_path)
    }

    pub fn get(&self, path: &Path) -> Option<&String> {
        self.0.get(path)
    }

    pub fn digest(&self) -> Digest {
        let mut manifest = format!("{FORMAT}\0").into_bytes();
        for (path, description) in &self.0 {
            manifest.extend([description.as_bytes(), b" ", path.as_os_str().as_bytes(), b"\0"].concat());
        }
        Digest::of(manifest)
    }
}

/// `None` for a folder, and for what it has removed.
fn settle(entry: &DirEntry, path: &Path) -> io::Result<Option<String>> {
    let (place, metadata) = (entry.path(), entry.metadata()?);
    if metadata.is_symlink() {
        return Ok(Some(format!("link {}", Digest::of(fs::read_link(place)?.as_os_str().as_bytes()))));
    }
    let is_executable = metadata.permissions().mode() & 0o100 != 0;
    fs::set_permissions(place, Permissions::from_mode(if is_executable { 0o755 } else { 0o644 }))?;
    if metadata.is_dir() {
        if entry.depth() > 0 && fs::read_dir(place)?.next().is_none() {
            fs::remove_dir(place)?;
        }
        return Ok(None);
    }
    let is_small = metadata.len() <= own::MAX_DECLARATION_BYTES as u64;
    if own::may_be_declaration(path) && is_small && own::is_marked(&fs::read(place)?) {
        return fs::remove_file(place).map(|()| None);
    }
    Ok(Some(format!("{} {}", if is_executable { "executable" } else { "file" }, hash(place)?)))
}

fn hash(path: &Path) -> io::Result<String> {
    let (mut file, mut hasher, mut buffer) = (File::open(path)?, Sha256::new(), [0; 32 * 1024]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hex::encode(hasher.finalize())),
            length => hasher.update(&buffer[..length]),
        }
    }
}
