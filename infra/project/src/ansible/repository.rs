//! The project's files as an executor will find them, beside the folder that the user sees.

use std::{
    collections::BTreeSet,
    env, fs,
    path::{Path, PathBuf},
};

use mnemose_catalog::fleet::Fleet;
use mnemose_domain::executor::Pin;
use mnemose_repository::{Checkout, Error, Snapshot, own::is_yaml};
use walkdir::WalkDir;

use super::config::{self, Config, inside};
use crate::Problem;

pub(crate) const VARIABLE_FOLDERS: [&str; 2] = ["group_vars", "host_vars"];
/// Ansible looks in these whatever the project says. What they hold is the executor's owner's choice.
const INSTALLED: [&str; 5] = ["~/.ansible", "$HOME/.ansible", "/etc/ansible", "/usr/share", "/usr/lib"];
const IGNORED: &str = "git ignores it, so an executor would not have it";
const DEFAULT_CODE: [&str; 2] = ["collections", "roles"];
const INSTALL: &str = "commit it, or install it under ~/.ansible on each executor and add that path";
const NAMED: usize = 3;

pub(crate) struct Repository {
    pub root: PathBuf,
    pub snapshot: Snapshot,
    pub config: Config,
    checkout: Option<Checkout>,
}

impl Repository {
    pub fn of(root: &Path) -> Result<Self, Error> {
        let snapshot = Snapshot::of_folder(root, &env::temp_dir())?;
        Ok(Self {
            root: root.into(),
            config: Config::of(snapshot.path()),
            snapshot,
            checkout: Checkout::of(root)?,
        })
    }

    pub fn pin(&self) -> Pin {
        let (commit, folder) =
            self.checkout.clone().map(|checkout| (checkout.head, checkout.folder)).unwrap_or_default();
        Pin { digest: self.snapshot.digest().clone(), commit, folder }
    }

    /// Where it is in the snapshot.
    pub fn require(&self, path: &str) -> Result<PathBuf, String> {
        let inner = inside(path).ok_or_else(|| {
            format!("{path} is outside the project, where `apply` cannot pin it; move it into the project")
        })?;
        match self.snapshot.path().join(&inner) {
            copy if copy.exists() => Ok(copy),
            _ if self.is_ignored(&inner) => {
                Err(format!("{path} is there, but {IGNORED}; take it out of .gitignore"))
            }
            _ => Err(format!("there is no {path} in the project")),
        }
    }

    pub fn require_file(&self, path: &str) -> Result<PathBuf, String> {
        let copy = self.require(path)?;
        if copy.is_file() { Ok(copy) } else { Err(format!("{path} is a folder, and not a file")) }
    }

    /// The errors, and the warnings.
    pub fn check_config(&self) -> (Vec<Problem>, Vec<Problem>) {
        let file = self.root.join(config::FILE);
        let (mut problems, mut warnings) = (Vec::new(), Vec::new());
        warnings.extend(self.is_ignored(Path::new(config::FILE)).then(|| Problem::new(&file, None, IGNORED)));
        let mut folders = BTreeSet::from(DEFAULT_CODE.map(PathBuf::from));
        for setting in self.config.code() {
            for path in
                setting.paths().filter(|path| !INSTALLED.iter().any(|home| Path::new(path).starts_with(home)))
            {
                let problem =
                    |cause: &str| Problem::new(&file, setting.at, format!("{}: {path} {cause}", setting.key));
                match inside(path) {
                    None => problems.push(problem(
                        "is outside the project, where `apply` cannot pin it; move it into the project, or install it under ~/.ansible on each executor",
                    )),
                    Some(inner) if self.is_ignored(&inner) => {
                        folders.remove(&inner);
                        warnings.push(problem(&format!("is there, but {IGNORED}; {INSTALL}")));
                    }
                    // The project's own folder holds much that is no code.
                    Some(inner) => folders.extend((inner != Path::new("")).then_some(inner)),
                }
            }
        }
        let ignored: BTreeSet<_> = folders.iter().flat_map(|folder| self.ignored_code(folder)).collect();
        let warning =
            |path: &PathBuf| Problem::new(&self.root.join(path), None, format!("{IGNORED}; {INSTALL}"));
        warnings.extend(ignored.iter().map(warning));
        (problems, warnings)
    }

    /// The folder, or else the roles, collections and plugins in it, as Galaxy installs beside a team's own.
    fn ignored_code(&self, folder: &Path) -> Vec<PathBuf> {
        if self.is_ignored(folder) {
            return vec![folder.into()];
        }
        let is_code = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let is_litter = name.starts_with('.') || name == "__pycache__" || name.ends_with(".info");
            !is_litter && (name.ends_with(".py") || self.root.join(path).is_dir())
        };
        let holds_collections =
            |path: &Path| path.iter().rev().take(2).any(|part| part == "ansible_collections");
        let children = fs::read_dir(self.root.join(folder)).into_iter().flatten().flatten();
        let children = children.map(|child| folder.join(child.file_name())).filter(is_code);
        let ignored = |child: PathBuf| match holds_collections(&child) {
            true => self.ignored_code(&child),
            false => Vec::from_iter(self.is_ignored(&child).then_some(child)),
        };
        children.flat_map(ignored).collect()
    }

    /// Ansible would run without these, and say nothing.
    pub fn ignored_variables<'a>(&self, fleets: impl Iterator<Item = &'a Fleet>) -> Vec<Problem> {
        let sources = fleets
            .flat_map(|fleet| &fleet.inventory)
            .map(String::as_str)
            .chain(self.config.paths("inventory"));
        let homes =
            sources.filter_map(inside).flat_map(|source| [source.parent().map(Path::to_owned), Some(source)]);
        let homes: BTreeSet<_> = homes.flatten().chain([PathBuf::new()]).collect();
        let folders =
            homes.iter().flat_map(|home| VARIABLE_FOLDERS.map(|name| self.root.join(home).join(name)));
        let files = folders.flat_map(|folder| WalkDir::new(folder).sort_by_file_name()).flatten();
        let is_loaded = |path: &Path| {
            let name = path.file_name().unwrap_or_default().as_encoded_bytes();
            path.is_file()
                && !name.starts_with(b".")
                && (is_yaml(path) || path.extension().is_none_or(|end| end == "json"))
        };
        let is_lost = |path: &PathBuf| {
            is_loaded(path) && path.strip_prefix(&self.root).is_ok_and(|inner| self.is_ignored(inner))
        };
        let message = format!("{IGNORED}; commit it, encrypted with Ansible Vault if it holds secrets");
        files
            .map(|file| file.into_path())
            .filter(is_lost)
            .map(|path| Problem::new(&path, None, &message))
            .collect()
    }

    pub fn unpublished(&self) -> Option<String> {
        let cause = self
            .gap(self.checkout.as_ref()?)
            .unwrap_or_else(|error| Some(format!("the last commit cannot be read: {error}")))?;
        Some(format!("an executor that fetches from git will not find these playbooks: {cause}"))
    }

    fn gap(&self, checkout: &Checkout) -> Result<Option<String>, Error> {
        const REMEDY: &str = "commit, push and apply again";
        let committed = checkout
            .head
            .as_ref()
            .map(|head| Snapshot::of_commit(&checkout.git_dir, head, &checkout.folder, &env::temp_dir()));
        let committed = match committed {
            None | Some(Err(Error::NoFolder { .. })) => {
                return Ok(Some(format!("they are in no commit; {REMEDY}")));
            }
            Some(committed) => committed?,
        };
        let changed = self.snapshot.differences(&committed);
        if changed.is_empty() {
            return Ok(
                (!checkout.is_pushed()?).then(|| "the last commit is on no remote's branch; push it".into())
            );
        }
        let names: Vec<_> = changed.iter().take(NAMED).map(|path| path.display().to_string()).collect();
        let more = if changed.len() > NAMED {
            format!(" and {} more", changed.len() - NAMED)
        } else {
            String::new()
        };
        Ok(Some(format!("the last commit differs in {}{more}; {REMEDY}", names.join(", "))))
    }

    fn is_ignored(&self, inner: &Path) -> bool {
        let has_files = || {
            WalkDir::new(self.root.join(inner)).into_iter().flatten().any(|entry| !entry.file_type().is_dir())
        };
        !self.snapshot.path().join(inner).exists() && has_files()
    }
}
