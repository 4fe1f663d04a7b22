use std::{
    io,
    path::{Path, PathBuf},
};

use crate::{MAX_BYTES, MAX_FILES};

/// Each message is whole, and quotes no variable's value.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot run git: {0}; install it and put it on PATH")]
    NoGit(io::Error),
    #[error("`git {command}` failed: {said}")]
    Git { command: String, said: String },
    #[error("cannot use {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error(
        "the project has more than the limit of {MAX_FILES} files; list what Ansible does not need in .gitignore"
    )]
    TooManyFiles,
    #[error(
        "the project's files are larger than the limit of {} MiB, and the largest is {largest:?}; list what Ansible does not need in .gitignore",
        MAX_BYTES >> 20
    )]
    TooLarge { largest: PathBuf },
    #[error(
        "the link {0:?} leads to nothing among the project's files; put the file itself there, or list the link in .gitignore"
    )]
    Link(PathBuf),
    #[error(
        "{0:?} is a submodule or a repository of its own, whose files cannot be pinned; commit them to this repository instead"
    )]
    Submodule(PathBuf),
    #[error(
        "git passes {path:?} through the filter {filter:?}, so an executor would get other content than you see; commit it as it is, or encrypt it with Ansible Vault or sops"
    )]
    Filtered { path: PathBuf, filter: String },
    #[error("{0:?} is not the full id of a commit")]
    NotACommit(String),
    #[error("the commit {commit} has no folder {folder:?}")]
    NoFolder { commit: String, folder: String },
    #[error("ansible-inventory printed something other than an inventory")]
    NotAListing,
    #[error("the `mnemose` variable of {server:?} {fault}")]
    Variable { server: String, fault: &'static str },
}

impl Error {
    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }
}
