//! Where a project's folder stands in git.

use std::path::{Path, PathBuf};

use crate::{Error, git::Git};

#[derive(Debug, Clone)]
pub struct Checkout {
    pub git_dir: PathBuf,
    /// The project's folder, from the top of the repository; empty for the top.
    pub folder: String,
    /// `None` before the first commit.
    pub head: Option<String>,
    pub(crate) top: PathBuf,
}

impl Checkout {
    /// `None` if the folder is in no repository, or in one that ignores all of it.
    pub fn of(project: &Path) -> Result<Option<Self>, Error> {
        let git = Git::within(project);
        let top = match git.path(&["rev-parse", "--show-toplevel"]) {
            Err(Error::Git { said, .. }) if said.contains("not a git repository (or any") => return Ok(None),
            top => top?,
        };
        let folder = git.line(&["rev-parse", "--show-prefix"])?.trim_end_matches('/').to_owned();
        if !folder.is_empty()
            && Git::within(&top).line(&["check-ignore", "-q", &format!("./{folder}")]).is_ok()
        {
            return Ok(None);
        }
        let git_dir = git.path(&["rev-parse", "--absolute-git-dir"])?;
        let head = git.line(&["rev-parse", "--quiet", "--verify", "HEAD^{commit}"]).ok();
        Ok(Some(Self { git_dir, folder, head, top }))
    }

    /// The address of the remote `origin`, or else the checkout's own path.
    pub fn upstream(&self) -> String {
        match Git::within(&self.top).line(&["config", "--get", "remote.origin.url"]) {
            Ok(url) if url.split('/').next().is_some_and(|start| start.contains(':')) => url,
            Ok(path) => self.top.join(path).to_string_lossy().into(),
            Err(_) => self.top.to_string_lossy().into(),
        }
    }

    /// Whether a remote's branch held `head` when it was last fetched or pushed to.
    pub fn is_pushed(&self) -> Result<bool, Error> {
        let Some(head) = &self.head else { return Ok(false) };
        let branches = ["for-each-ref", "--count=1", "--contains", head, "refs/remotes"];
        Ok(!Git::within(&self.top).line(&branches)?.is_empty())
    }
}
