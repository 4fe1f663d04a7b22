use std::{
    collections::BTreeSet,
    fs::{self, Permissions},
    os::unix::{ffi::OsStrExt, fs::PermissionsExt},
    path::{Path, PathBuf},
};

use mnemose_domain::digest::Digest;
use tempfile::TempDir;

use crate::{
    Checkout, Error, MAX_BYTES, MAX_FILES,
    contents::Contents,
    git::{self, Git},
    own,
};

const SUBMODULE: &str = "160000";

/// A private copy of the files that Ansible will find. It is removed on drop.
#[derive(Debug)]
pub struct Snapshot {
    _room: TempDir,
    path: PathBuf,
    contents: Contents,
    digest: Digest,
}

/// An empty repository of our own, with an index, that borrows the objects of the real one.
struct Stage {
    room: TempDir,
    base: PathBuf,
    git: Git,
}

impl Snapshot {
    /// Of every file that git tracks or would track, as git would commit it. The copy is made under `scratch`.
    pub fn of_folder(project: &Path, scratch: &Path) -> Result<Self, Error> {
        let project = project.canonicalize().map_err(Error::at(project))?;
        let checkout = Checkout::of(&project)?;
        let stage = Stage::new(checkout.as_ref().map(|_| Git::within(&project)), scratch)?;
        let (source, folder) = match &checkout {
            Some(checkout) => {
                // The index knows the ignored files that are tracked, and the modes that Windows cannot keep.
                let tracked = Git::within(&checkout.top).run(&["ls-files", "-z", "--stage"], &[])?;
                stage.git.run(&["update-index", "-z", "--index-info"], &tracked)?;
                let source = Git::within(&project)
                    .with("GIT_INDEX_FILE", stage.base.join("git/index"))
                    .with("GIT_OBJECT_DIRECTORY", stage.base.join("git/objects"));
                (source, checkout.folder.as_str())
            }
            None => {
                let source = Git::within(&project).unconfigured().with("GIT_DIR", stage.base.join("git"));
                (source.with("GIT_WORK_TREE", &project), "")
            }
        };

        let data = format!("--exclude={}*/", own::DATA_FOLDERS);
        let listing =
            source.run(&["ls-files", "-z", "--cached", "--others", "--exclude-standard", &data], &[])?;
        let is_wanted = |path: &&Path| !own::is_by_name(path) && !project.join(path).starts_with(&stage.base);
        let paths: Vec<_> = git::records(&listing).map(git::path_of).filter(is_wanted).collect();
        if let Some(nested) = paths.iter().find(|path| path.as_os_str().as_bytes().ends_with(b"/")) {
            return Err(Error::Submodule(nested.components().collect()));
        }
        let size = |path| fs::symlink_metadata(project.join(path)).map_or(0, |file| file.len());
        check_limits(paths.iter().map(|&path| (size(path), path)))?;
        let paths = git::joined(&paths);
        refuse_filters(&source, &paths)?;
        source.run(&["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], &paths)?;
        stage.check_out(folder)
    }

    /// Has the digest that [`Self::of_folder`] gives for a clean checkout of that commit.
    pub fn of_commit(git_dir: &Path, commit: &str, folder: &str, scratch: &Path) -> Result<Self, Error> {
        if ![40, 64].contains(&commit.len()) || !commit.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(Error::NotACommit(commit.into()));
        }
        let git_dir = git_dir.canonicalize().map_err(Error::at(git_dir))?;
        let stage = Stage::new(Some(Git::within(&git_dir).with("GIT_DIR", &git_dir)), scratch)?;
        let listing = stage.git.run(&["ls-tree", "-r", "-l", "-z", commit], &[])?;
        let files = git::records(&listing).map(git::entry).filter_map(|(fields, path)| {
            let size = fields.last().and_then(|size| size.parse().ok()).unwrap_or(0);
            Some((size, within(path, folder)?))
        });
        let files: Vec<_> = files.collect();
        if files.is_empty() && !folder.is_empty() {
            return Err(Error::NoFolder { commit: commit.into(), folder: folder.into() });
        }
        check_limits(files.into_iter().filter(|(_, path)| !own::is_by_name(path)))?;
        stage.git.run(&["read-tree", commit], &[])?;
        stage.check_out(folder)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Of the copy as it was made.
    pub fn digest(&self) -> &Digest {
        &self.digest
    }

    /// Its files and links, from its top, sorted.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.contents.paths()
    }

    /// The files that only one of the two has, or that are not the same in both.
    pub fn differences<'a>(&'a self, other: &'a Self) -> BTreeSet<&'a Path> {
        let differs = |path: &&Path| self.contents.get(path) != other.contents.get(path);
        self.files().chain(other.files()).filter(differs).collect()
    }
}

impl Stage {
    fn new(lender: Option<Git>, scratch: &Path) -> Result<Self, Error> {
        fs::create_dir_all(scratch).map_err(Error::at(scratch))?;
        let private = Permissions::from_mode(0o700);
        let room = tempfile::Builder::new().prefix("snapshot-").permissions(private).tempdir_in(scratch);
        let room = room.map_err(Error::at(scratch))?;
        let base = room.path().canonicalize().map_err(Error::at(scratch))?;
        let tree = base.join("tree");
        fs::create_dir(&tree).map_err(Error::at(&tree))?;

        let format =
            lender.as_ref().map(|git| git.line(&["rev-parse", "--show-object-format"])).transpose()?;
        let format = format!("--object-format={}", format.as_deref().unwrap_or("sha1"));
        let git =
            Git::within(&tree).unconfigured().with("GIT_DIR", base.join("git")).with("GIT_WORK_TREE", &tree);
        git.run(&["init", "--quiet", "--template=", &format], &[])?;
        if let Some(lender) = lender {
            let objects = lender.path(&["rev-parse", "--git-path", "objects"])?;
            let alternates = base.join("git/objects/info/alternates");
            fs::write(&alternates, objects.as_os_str().as_bytes()).map_err(Error::at(&alternates))?;
        }
        Ok(Self { room, base, git })
    }

    fn check_out(self, folder: &str) -> Result<Snapshot, Error> {
        let index = self.git.run(&["ls-files", "-z", "--stage"], &[])?;
        let mut paths = Vec::new();
        for (fields, path) in git::records(&index).map(git::entry) {
            match within(path, folder).filter(|inner| !own::is_by_name(inner)) {
                Some(inner) if fields.first() == Some(&SUBMODULE) => {
                    return Err(Error::Submodule(inner.into()));
                }
                Some(_) => paths.push(path),
                None => {}
            }
        }
        self.git.run(&["checkout-index", "-z", "--stdin"], &git::joined(&paths))?;

        let (path, stage) = (self.base.join("project"), self.base.join("git"));
        if paths.is_empty() {
            fs::create_dir(&path).map_err(Error::at(&path))?;
        } else {
            fs::rename(self.base.join("tree").join(folder), &path).map_err(Error::at(&path))?;
        }
        fs::remove_dir_all(&stage).map_err(Error::at(&stage))?;
        let contents = Contents::settle(&path)?;
        Ok(Snapshot { _room: self.room, path, digest: contents.digest(), contents })
    }
}

/// `path` from `folder`, if it is beneath it.
fn within<'a>(path: &'a Path, folder: &str) -> Option<&'a Path> {
    path.strip_prefix(folder).ok().filter(|inner| !inner.as_os_str().is_empty())
}

fn check_limits<'a>(files: impl Iterator<Item = (u64, &'a Path)>) -> Result<(), Error> {
    let files: Vec<_> = files.take(MAX_FILES + 1).collect();
    let bytes = files.iter().fold(0, |sum: u64, (size, _)| sum.saturating_add(*size));
    match files.iter().max() {
        _ if files.len() > MAX_FILES => Err(Error::TooManyFiles),
        Some((_, largest)) if bytes > MAX_BYTES => Err(Error::TooLarge { largest: largest.into() }),
        _ => Ok(()),
    }
}

/// A commit holds a pointer for a file in LFS, and ciphertext for one in git-crypt. Refusing them also
/// keeps git from running the filter.
fn refuse_filters(source: &Git, paths: &[u8]) -> Result<(), Error> {
    let answers = source.run(&["check-attr", "-z", "--stdin", "filter"], paths)?;
    for answer in git::records(&answers).collect::<Vec<_>>().chunks(3) {
        if let [path, _, filter] = *answer
            && !matches!(filter, b"unspecified" | b"unset")
        {
            let filter = String::from_utf8_lossy(filter).into();
            return Err(Error::Filtered { path: git::path_of(path).into(), filter });
        }
    }
    Ok(())
}
