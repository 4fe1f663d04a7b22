//! What works at a terminal in a lasting checkout, and goes wrong in silence on an executor.

use std::{
    mem,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use regex_lite::Regex;

use super::{Scan, tasks::may_be_false};
use crate::{Position, Problem, ansible::config::inside, yaml::Node};

const LOST: &str = "this `password` lookup keeps its password in a file that is not among the project's, so each run would make a new one and lose it; use a sealed secret or Ansible Vault, or give an absolute path on the executor";

static PASSWORD: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let call =
        r#"\b(?:lookup|query|q)\s*\(\s*\\?['"](?:ansible\.(?:builtin|legacy)\.)?password\\?['"]\s*,\s*"#;
    let anchor =
        r#"(?:(?:\\?['"]\{\{\s*)?(playbook_dir|inventory_dir|role_path)\s*(?:\}\}|[+~]\s*\\?['"])/|\\?['"])"#;
    Regex::new(&format!(r#"{call}{anchor}([^'"\\\s{{%]*)(\{{|%|\\?['"]\s*[+~])?"#)).ok()
});

/// One of a play's `vars_prompt` that has no default.
pub(crate) struct Prompt {
    pub variable: String,
    pub is_private: bool,
    /// From the project's folder.
    pub file: PathBuf,
    pub at: Position,
}

/// Where a `password` lookup keeps its password, within the repository.
pub(super) struct PasswordFile {
    path: String,
    /// The path goes on with something that is known only at run time.
    is_partial: bool,
    /// It starts from an inventory's or a role's folder, and not from the playbook's.
    is_elsewhere: bool,
}

impl PasswordFile {
    /// Each with its offset.
    pub fn all_in(text: &str) -> Vec<(usize, Self)> {
        let Some(lookup) = PASSWORD.as_ref().filter(|_| text.contains("password")) else { return Vec::new() };
        let files = lookup.captures_iter(text).filter_map(|found| {
            let is_elsewhere = found.get(1).is_some_and(|anchor| anchor.as_str() != "playbook_dir");
            let file = Self::at(found.get(2)?.as_str(), found.get(3).is_some())?;
            Some((found.get(0)?.start(), Self { is_elsewhere, ..file }))
        });
        files.collect()
    }

    /// From an item of `with_password`.
    pub fn of_term(term: &str) -> Option<Self> {
        let word = term.split_whitespace().next()?;
        Self::at(word.split('{').next()?, word.contains('{'))
    }

    fn at(path: &str, is_partial: bool) -> Option<Self> {
        let is_relative = !path.is_empty() && !path.starts_with(['/', '~', '$']);
        is_relative.then(|| Self { path: path.into(), is_partial, is_elsewhere: false })
    }

    fn may_be(&self, file: &Path, folder: &Path) -> bool {
        let Some(path) = inside(folder.join(&self.path)) else { return false };
        if self.is_partial && !self.path.ends_with('/') {
            file.to_string_lossy().starts_with(&*path.to_string_lossy())
        } else {
            file == path || (self.is_partial && file.starts_with(path))
        }
    }
}

impl Scan<'_> {
    pub(super) fn read_prompts(&mut self, file: &Path, play: &Node) {
        for prompt in play.get("vars_prompt").into_iter().flat_map(Node::items) {
            let variable = prompt.get("name").and_then(Node::text);
            let Some(variable) = variable.filter(|_| prompt.get("default").is_none_or(Node::is_null)) else {
                continue;
            };
            // Ansible takes a prompt for private unless it is told otherwise.
            let is_private = !prompt.get("private").is_some_and(may_be_false);
            self.prompts.push(Prompt {
                variable: variable.into(),
                is_private,
                file: file.into(),
                at: prompt.at,
            });
        }
    }

    /// Gives a place to the lookups that have just been read.
    pub(super) fn place_passwords(&mut self, file: &Path, at: Position) {
        let read = mem::take(&mut self.usage.passwords);
        self.passwords.extend(read.into_iter().map(|password| (file.into(), at, password)));
    }

    pub(super) fn lost_passwords(&self) -> Vec<Problem> {
        let is_pinned = |password: &PasswordFile| {
            self.repository.snapshot.files().any(|file| match password.is_elsewhere {
                true => file.ancestors().any(|folder| password.may_be(file, folder)),
                false => self.playbook_dirs.iter().any(|folder| password.may_be(file, folder)),
            })
        };
        let lost = self.passwords.iter().filter(|(.., password)| !is_pinned(password));
        lost.map(|(file, at, _)| Problem::new(&self.repository.root.join(file), *at, LOST)).collect()
    }
}
