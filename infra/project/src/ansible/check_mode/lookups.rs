//! Templates are filled in on the executor in check mode too, and some lookups run a command there.
//! A variable is filled in only where it is used, so it counts only once something names it.

use std::{
    collections::BTreeSet,
    ffi::OsStr,
    mem,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use regex_lite::Regex;

use super::{PasswordFile, Place, Scan};
use crate::{
    Position,
    ansible::repository::VARIABLE_FOLDERS,
    yaml::{Body, Entry, Node},
};

const RUNS: &str =
    "this runs a command on the executor even in check mode, through a `pipe` or `lines` lookup";
const OVERRIDES: &str = "this sets `ansible_check_mode`, so tasks that ask it may act even in check mode";
const MODE: &str = "ansible_check_mode";

static LOOKUP: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"\b(lookup|query|q)\s*\(\s*\\?['"](ansible\.(builtin|legacy)\.)?(pipe|lines)\\?['"]"#).ok()
});

#[derive(Default)]
pub(super) struct Usage {
    /// Every word in what has been read.
    words: BTreeSet<String>,
    definitions: Vec<(PathBuf, Entry)>,
    pub variable_files: BTreeSet<PathBuf>,
    pub templates: BTreeSet<PathBuf>,
    /// Those that have yet to be given a place.
    pub passwords: Vec<PasswordFile>,
}

impl Usage {
    /// Gives the ways in which it acts.
    pub fn read_entry(&mut self, Entry { key, value, .. }: &Entry) -> BTreeSet<&'static str> {
        let mut causes = self.read_node(value);
        let looped = key.strip_prefix("with_").and_then(|lookup| lookup.rsplit('.').next());
        causes.extend(matches!(looped, Some("pipe" | "lines")).then_some(RUNS));
        if looped == Some("password") {
            self.passwords
                .extend(value.items().iter().filter_map(Node::text).filter_map(PasswordFile::of_term));
        }
        causes.extend((key == MODE).then_some(OVERRIDES));
        causes
    }

    fn read_node(&mut self, node: &Node) -> BTreeSet<&'static str> {
        match &node.body {
            Body::List(items) => items.iter().flat_map(|item| self.read_node(item)).collect(),
            Body::Map(entries) => entries.iter().flat_map(|entry| self.read_entry(entry)).collect(),
            _ => {
                let text = node.text().unwrap_or_default();
                self.passwords.extend(PasswordFile::all_in(text).into_iter().map(|(_, file)| file));
                let assigns =
                    text.split(MODE).skip(1).any(|rest| rest.starts_with('=') && !rest.starts_with("=="));
                self.read_text(text).map(|_| RUNS).into_iter().chain(assigns.then_some(OVERRIDES)).collect()
            }
        }
    }

    /// Gives the offset of the first lookup that runs a command.
    fn read_text(&mut self, text: &str) -> Option<usize> {
        self.words
            .extend(text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').map(Into::into));
        let lookup = LOOKUP.as_ref().filter(|_| text.contains("pipe") || text.contains("lines"))?;
        lookup.find(text).map(|found| found.start())
    }
}

impl Scan<'_> {
    pub(super) fn define(&mut self, file: &Path, variables: Option<&Node>) {
        let entries = variables.into_iter().flat_map(Node::items).flat_map(Node::entries);
        self.usage.definitions.extend(entries.map(|entry| (file.into(), entry.clone())));
    }

    pub(super) fn load_variables(&mut self, place: &Place, path: Option<&str>) {
        let folders = [super::folder_of(&place.file), place.playbook_dir.clone()];
        self.usage.variable_files.extend(self.find(place, path, &folders));
    }

    /// One that is chosen at run time may be any of the playbook's. A role's are all read anyway.
    pub(super) fn load_template(&mut self, place: &Place, path: Option<&str>) {
        let shared = place.playbook_dir.join("templates");
        let folders = [super::folder_of(&place.file), shared.clone(), place.playbook_dir.clone()];
        let found = self.find(place, path, &folders);
        self.usage.templates.extend(if found.is_empty() && place.role.is_none() {
            self.files_under(&shared)
        } else {
            found
        });
    }

    /// Comes last, once every task has been read.
    pub(super) fn variables(&mut self) {
        for file in mem::take(&mut self.usage.templates) {
            let text = self.text(&file).unwrap_or_default();
            let at = |offset| Position { line: text[..offset].split('\n').count(), column: 1 };
            if let Some(offset) = self.usage.read_text(&text) {
                self.note(&file, at(offset), "template", RUNS);
            }
            for (offset, password) in PasswordFile::all_in(&text) {
                self.passwords.push((file.clone(), at(offset), password));
            }
        }
        let is_shared = |file: &&Path| {
            let is_in = |name: &str| file.iter().any(|part| part == OsStr::new(name));
            VARIABLE_FOLDERS.into_iter().any(is_in) || (is_in("vars") && !is_in("roles"))
        };
        let mut files = mem::take(&mut self.usage.variable_files);
        files.extend(self.repository.snapshot.files().filter(is_shared).map(Into::into));
        for file in files {
            let variables = self.parse(&file).ok();
            self.define(&file, variables.as_ref());
        }
        loop {
            let Usage { words, definitions, .. } = &mut self.usage;
            let used: Vec<_> = definitions
                .extract_if(.., |(_, entry)| entry.key == MODE || words.contains(&entry.key))
                .collect();
            if used.is_empty() {
                return;
            }
            for (file, entry) in used {
                for cause in self.usage.read_entry(&entry) {
                    self.note(&file, entry.at, &format!("variable {}", entry.key), cause);
                }
                self.place_passwords(&file, entry.at);
            }
        }
    }
}
