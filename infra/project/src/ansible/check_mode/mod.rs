//! Finds what a playbook does even in check mode, and so before anyone has approved it.
//!
//! It only reads text, and runs nothing. Where it cannot tell, it says so; conditions and tags are not
//! weighed, so it may name a task that would be skipped.

mod lookups;
mod roles;
mod tasks;
#[cfg(test)]
mod tests;
mod unattended;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

pub(crate) use self::unattended::Prompt;
use self::{lookups::Usage, unattended::PasswordFile};
use super::{Repository, config::inside, inventory::VAULT_HEADER};
use crate::{
    Position, Problem,
    folder::read_text,
    yaml::{self, Body, Node},
};

const MAX_FILE_BYTES: usize = 2 * 1024 * 1024;
const MAX_NAME_CHARS: usize = 120;
/// Of includes within includes.
const MAX_DEPTH: usize = 40;
const TASK_LISTS: [&str; 4] = ["pre_tasks", "tasks", "post_tasks", "handlers"];

pub(crate) struct Act {
    /// What a declaration acknowledges it by: its own name and, outside the playbook itself, its file's.
    pub name: String,
    /// From the project's folder.
    pub file: PathBuf,
    pub at: Position,
    pub cause: String,
}

/// Where a file was reached from. Its paths start from the project's folder.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    file: PathBuf,
    playbook_dir: PathBuf,
    role: Option<PathBuf>,
}

struct Scan<'a> {
    repository: &'a Repository,
    depth: usize,
    seen: BTreeSet<Place>,
    usage: Usage,
    /// By file and position, each with its name and its causes.
    found: BTreeMap<(PathBuf, Position), (String, BTreeSet<String>)>,
    /// Each play's `hosts`.
    patterns: Vec<String>,
    playbook_dirs: BTreeSet<PathBuf>,
    prompts: Vec<Prompt>,
    passwords: Vec<(PathBuf, Position, PasswordFile)>,
}

pub(crate) struct Reading {
    pub acts: Vec<Act>,
    /// Each play's `hosts`.
    pub patterns: Vec<String>,
    pub prompts: Vec<Prompt>,
    pub lost_passwords: Vec<Problem>,
}

pub(crate) fn read(repository: &Repository, playbook: &str) -> Result<Reading, Problem> {
    let (seen, usage, found, patterns, playbook_dirs, prompts, passwords) = Default::default();
    let mut scan =
        Scan { repository, depth: 0, seen, usage, found, patterns, playbook_dirs, prompts, passwords };
    let problem = |at, message| Problem::new(&repository.root.join(playbook), at, message);
    let file = scan.existing(playbook).ok_or_else(|| problem(None, "there is no such playbook"))?;
    if let Ok(plays) = scan.parse(&file) {
        let is_play = |play: &Node| {
            play.get("hosts").or_else(|| tasks::action(play, &["import_playbook", "include"])).is_some()
        };
        let stray = plays.items().iter().find(|play| !is_play(play));
        if stray.is_some() || !matches!(&plays.body, Body::List(plays) if !plays.is_empty()) {
            return Err(problem(
                Some(stray.unwrap_or(&plays).at),
                "a playbook is a list of plays, each with `hosts`",
            ));
        }
    }
    scan.playbook(file.clone());
    scan.variables();
    let lost_passwords = scan.lost_passwords();

    let mut counts = BTreeMap::new();
    let acts = scan.found.into_iter().map(|((home, at), (name, causes))| {
        let name = name.split_whitespace().collect::<Vec<_>>().join(" ");
        let name: String = name.chars().filter(|letter| !letter.is_control()).take(MAX_NAME_CHARS).collect();
        let name = if home == file { name } else { format!("{name} ({})", home.display()) };
        // One acknowledgement must not cover a second task that is given the same name.
        let count = *counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        let name = if count == 1 { name } else { format!("{name} ({count})") };
        Act { name, file: home, at, cause: causes.into_iter().collect::<Vec<_>>().join(", and ") }
    });
    Ok(Reading { acts: acts.collect(), patterns: scan.patterns, prompts: scan.prompts, lost_passwords })
}

impl Scan<'_> {
    fn playbook(&mut self, file: PathBuf) {
        let place = Place { playbook_dir: folder_of(&file), file, role: None };
        self.playbook_dirs.insert(place.playbook_dir.clone());
        self.enter(&place, |scan, plays| plays.items().iter().for_each(|play| scan.play(&place, play)));
    }

    fn play(&mut self, place: &Place, play: &Node) {
        let hosts: Vec<_> =
            play.get("hosts").iter().flat_map(|hosts| hosts.items()).filter_map(Node::text).collect();
        let import = tasks::action(play, &["import_playbook", "include"])
            .map(|import| tasks::argument(import, "file"));
        let name = match (play.get("name").and_then(Node::text), import) {
            (Some(name), _) => format!("play {name}"),
            (None, Some(path)) => format!("import_playbook {}", path.unwrap_or_default()),
            (None, None) => format!("play for {}", hosts.join(",")),
        };
        self.patterns.extend(hosts.into_iter().map(Into::into));
        self.inspect(place, play, &name, &[&TASK_LISTS[..], &["roles", "vars"]].concat());
        self.define(&place.file, play.get("vars"));
        self.read_prompts(&place.file, play);
        for path in play.get("vars_files").iter().flat_map(|files| files.items()).flat_map(Node::items) {
            self.load_variables(place, path.text());
        }
        if let Some(path) = import {
            match self.find(place, path, std::slice::from_ref(&place.playbook_dir)).pop() {
                Some(file) => self.playbook(file),
                None => self.lose(place, play, &name, "playbook", path),
            }
        }
        for role in play.get("roles").iter().flat_map(|roles| roles.items()) {
            self.listed_role(place, role);
        }
        for list in TASK_LISTS.into_iter().filter_map(|key| play.get(key)) {
            self.tasks(place, list);
        }
    }

    /// Reads a file, unless it has been read from the same place before.
    fn enter(&mut self, place: &Place, visit: impl FnOnce(&mut Self, &Node)) {
        if !self.seen.insert(place.clone()) {
            return;
        }
        let too_deep = || (Position::START, format!("it lies more than {MAX_DEPTH} includes deep"));
        match if self.depth < MAX_DEPTH { self.parse(&place.file) } else { Err(too_deep()) } {
            Ok(node) => {
                self.depth += 1;
                visit(self, &node);
                self.depth -= 1;
            }
            Err((at, why)) => {
                self.note(
                    &place.file,
                    at,
                    "unreadable file",
                    format!("this file may act even in check mode, and cannot be searched: {why}"),
                );
            }
        }
    }

    fn parse(&self, file: &Path) -> Result<Node, (Position, String)> {
        let text =
            self.text(file).map_err(|problem| (problem.at.unwrap_or(Position::START), problem.message))?;
        if text.starts_with(VAULT_HEADER) {
            return Err((Position::START, "it is encrypted".into()));
        }
        yaml::parse_ansible(&text).map_err(|at| (at, "it is not valid YAML here".into()))
    }

    fn text(&self, file: &Path) -> Result<String, Problem> {
        read_text(&self.repository.snapshot.path().join(file), MAX_FILE_BYTES)
    }

    fn note(&mut self, file: &Path, at: Position, name: &str, cause: impl ToString) {
        let (_, causes) =
            self.found.entry((file.into(), at)).or_insert_with(|| (name.into(), BTreeSet::new()));
        causes.insert(cause.to_string());
    }

    /// Notes an include that leads nowhere that can be searched.
    fn lose(&mut self, place: &Place, node: &Node, name: &str, noun: &str, path: Option<&str>) {
        let why = if path.is_none_or(is_template) {
            "is chosen at run time"
        } else {
            "is not among the project's files"
        };
        self.note(&place.file, node.at, name, format!("this {noun} {why}, and may act even in check mode"));
    }

    /// The files that `path` names from each of `folders`.
    fn find(&self, place: &Place, path: Option<&str>, folders: &[PathBuf]) -> Vec<PathBuf> {
        let Some(path) = path else { return Vec::new() };
        let known = [("playbook_dir", Some(&place.playbook_dir)), ("role_path", place.role.as_ref())];
        let anchored =
            path.strip_prefix("{{").and_then(|rest| rest.split_once("}}/")).and_then(|(variable, rest)| {
                Some(known.iter().find(|(name, _)| *name == variable.trim())?.1?.join(rest))
            });
        let candidates = anchored
            .map_or_else(|| folders.iter().map(|folder| folder.join(path)).collect(), |path| vec![path]);
        let is_file = |path: &PathBuf| self.repository.snapshot.path().join(path).is_file();
        let plain = candidates.into_iter().filter(|path| !is_template(&path.to_string_lossy()));
        plain.filter_map(|path| self.existing(path)).filter(is_file).collect()
    }

    /// With its links followed.
    fn existing(&self, path: impl AsRef<Path>) -> Option<PathBuf> {
        let top = self.repository.snapshot.path();
        Some(top.join(inside(path)?).canonicalize().ok()?.strip_prefix(top).ok()?.into())
    }

    fn files_under(&self, folder: &Path) -> Vec<PathBuf> {
        let Some(folder) = self.existing(folder) else { return Vec::new() };
        self.repository.snapshot.files().filter(|file| file.starts_with(&folder)).map(Into::into).collect()
    }
}

fn folder_of(file: &Path) -> PathBuf {
    file.parent().unwrap_or(file).into()
}

fn is_template(text: &str) -> bool {
    text.contains("{{") || text.contains("{%")
}
