//! Where playbooks come from, and the check that they are the ones that `apply` pinned.

use std::path::{Path, PathBuf};

use mnemose_domain::executor::Pin;
use mnemose_repository::{Checkout, Snapshot};
use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::Error;
use crate::state::State;
use crate::supervisor::{Order, Supervisor};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Source {
    Git(String),
    Folder(PathBuf),
}

impl Source {
    /// As for git, `host:path` is an address too.
    pub fn parse(text: &str) -> Self {
        let has_host = text.split_once(':').is_some_and(|(host, _)| !host.contains('/'));
        if has_host && !Path::new(text).is_dir() { Self::Git(text.into()) } else { Self::Folder(text.into()) }
    }
}

pub struct Repository {
    source: Source,
    state: PathBuf,
    scratch: PathBuf,
    fetching: Mutex<()>,
}

impl Repository {
    pub async fn new(source: Source, state: &State, supervisor: &Supervisor) -> Result<Self, Error> {
        let help = "give --repository the project's folder, or the URL of its git repository";
        let source = match source {
            Source::Folder(folder) => match folder.canonicalize() {
                Ok(folder) if state.folder().starts_with(&folder) && !is_hidden(state.folder(), &folder) => {
                    let cause = format!("{} holds the executor's own state", folder.display());
                    return Err(Error::new(cause, format!("{help}, and keep --state-dir outside it")));
                }
                Ok(folder) if folder.is_dir() => Source::Folder(folder),
                _ => return Err(Error::new(format!("{} is not a folder", folder.display()), help)),
            },
            git => {
                let version = supervisor.output(Order::new("git", ["--version"])).await;
                version.map_err(|cause| Error::new(cause, "install git"))?;
                git
            }
        };
        Ok(Self { source, state: state.folder().into(), scratch: state.scratch(), fetching: Mutex::new(()) })
    }

    /// A private copy with the pin's digest.
    pub async fn snapshot(&self, pin: &Pin, supervisor: &Supervisor) -> Result<Snapshot, String> {
        let scratch = self.scratch.clone();
        let (copying, mismatch) = match &self.source {
            Source::Folder(folder) => {
                let folder = folder.clone();
                let mismatch = "the executor's folder is not what `mnemose apply` pinned: it was edited since, \
                                or has yet to be updated; bring the two in line with `mnemose apply`, and ask again";
                (tokio::task::spawn_blocking(move || Snapshot::of_folder(&folder, &scratch)), mismatch.into())
            }
            Source::Git(url) => {
                let commit = pin.commit.clone().ok_or(
                    "the executor takes playbooks from git, but `mnemose apply` pinned no commit; commit and \
                     push the project, and run `mnemose apply` again",
                )?;
                let (cache, folder) = (self.fetch(url, &commit, supervisor).await?, pin.folder.clone());
                let mismatch = format!(
                    "the commit {commit} is not what `mnemose apply` pinned, which had uncommitted changes; \
                     commit and push them, and run `mnemose apply` again"
                );
                let copy = move || Snapshot::of_commit(&cache, &commit, &folder, &scratch);
                (tokio::task::spawn_blocking(copy), mismatch)
            }
        };
        let uncopied = |cause: String| format!("the executor cannot copy the repository: {cause}");
        let copied = copying.await.map_err(|error| uncopied(error.to_string()))?;
        let snapshot = copied.map_err(|error| uncopied(error.to_string()))?;
        if *snapshot.digest() == pin.digest { Ok(snapshot) } else { Err(mismatch) }
    }

    /// Where a playbook can push to, and the project's folder there. `url` is null for a folder outside git.
    pub async fn place(&self, pin: &Pin) -> Value {
        let (url, folder) = match &self.source {
            Source::Git(url) => (Some(url.clone()), pin.folder.clone()),
            Source::Folder(folder) => {
                let folder = folder.clone();
                let look =
                    move || Checkout::of(&folder).ok()?.map(|found| (Some(found.upstream()), found.folder));
                tokio::task::spawn_blocking(look).await.ok().flatten().unwrap_or_default()
            }
        };
        json!({ "url": url.as_deref().map(anonymous), "folder": folder })
    }

    /// Gives a bare repository that holds `commit`.
    async fn fetch(&self, url: &str, commit: &str, supervisor: &Supervisor) -> Result<PathBuf, String> {
        let hash = match (commit.len(), commit.bytes().all(|digit| digit.is_ascii_hexdigit())) {
            (40, true) => "sha1",
            (64, true) => "sha256",
            _ => return Err(format!("the executor refuses the job: {commit:?} is not a commit's id")),
        };
        let cache = self.state.join(format!("{hash}.git"));
        let git = |arguments: &[&str]| {
            let options = ["--git-dir=.", "-c", "gc.autoDetach=false", "-c", "maintenance.autoDetach=false"];
            let order = Order::new("git", options.iter().chain(arguments).copied());
            supervisor.output(order.within(&cache).with("GIT_TERMINAL_PROMPT", "0"))
        };
        // A fetch that was cut short can leave the commit without its files.
        let whole = ["rev-list", "--quiet", "--objects", "--no-walk", commit, "--"];
        if git(&whole).await.is_ok() {
            return Ok(cache);
        }
        let _turn = self.fetching.lock().await;
        std::fs::create_dir_all(&cache).map_err(|error| error.to_string())?;
        git(&["init", "--quiet", "--bare", &format!("--object-format={hash}")]).await?;
        let branches = git(&["fetch", "--quiet", "--prune", "--", url, "+refs/heads/*:refs/heads/*"]).await;
        // Not every host gives out a commit by its id, so that comes second.
        if git(&whole).await.is_ok() || git(&["fetch", "--quiet", "--", url, commit]).await.is_ok() {
            return Ok(cache);
        }
        Err(match branches {
            Ok(_) => format!("the executor's repository lacks the commit {commit}; push it, and ask again"),
            Err(cause) => {
                format!("the executor cannot fetch its repository: {}", without_credentials(&cause, url))
            }
        })
    }
}

/// Whether a snapshot of `folder` leaves `path` out.
fn is_hidden(path: &Path, folder: &Path) -> bool {
    let is_data = |name: &std::ffi::OsStr| name.as_encoded_bytes().starts_with(b".mnemose");
    path.strip_prefix(folder).is_ok_and(|rest| rest.iter().any(is_data))
}

/// SSH needs its user, but over HTTP the user may be a token.
fn anonymous(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return url.into() };
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    match authority.rsplit_once('@') {
        Some((login, host)) if scheme.contains("ssh") => {
            format!("{scheme}://{}@{host}{path}", login.split(':').next().unwrap_or_default())
        }
        Some((_, host)) => format!("{scheme}://{host}{path}"),
        None => url.into(),
    }
}

fn without_credentials(text: &str, url: &str) -> String {
    let Some(url) = url::Url::parse(url).ok().filter(|url| url.scheme().starts_with("http")) else {
        return text.into();
    };
    let credentials = [url.password().unwrap_or_default(), url.username()];
    credentials
        .iter()
        .filter(|part| !part.is_empty())
        .fold(text.into(), |text, part| text.replace(part, "***"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_git_and_a_path_is_a_folder() {
        for url in ["https://example.com/ops.git", "file:///srv/ops", "git@example.com:ops"] {
            assert_eq!(Source::parse(url), Source::Git(url.into()));
        }
        for path in [".", "/srv/a:b", "ops"] {
            assert_eq!(Source::parse(path), Source::Folder(path.into()));
        }
    }

    #[test]
    fn playbooks_get_an_address_without_its_credentials() {
        for (given, shown) in [
            ("https://t0ken@example.com/a@b.git", "https://example.com/a@b.git"),
            ("https://me:p@ss@example.com:8443/a", "https://example.com:8443/a"),
            ("ssh://git:pass@example.com/a", "ssh://git@example.com/a"),
            ("git@example.com:a", "git@example.com:a"),
            ("file:///srv/a@b", "file:///srv/a@b"),
        ] {
            assert_eq!(anonymous(given), shown);
        }
    }

    #[test]
    fn what_git_says_loses_the_credentials_in_the_address() {
        let said =
            without_credentials("no password for 'https://t0ken@example.com'", "https://t0ken@example.com/a");
        assert_eq!(said, "no password for 'https://***@example.com'");
    }
}
