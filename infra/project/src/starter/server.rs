//! Starts an inventory for a project that has none, and adds to that one alone.

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use mnemose_catalog::{
    Kind,
    ansible::is_plain_name,
    fleet::{self, ALL, Fleet, Server},
};
use mnemose_domain::text;

use super::{
    Error, add_all,
    fleets::{self, MAIN, PRODUCTION},
    refused,
};
use crate::{assemble::Findings, declarations, folder::read_text};

const INVENTORY: &str = "inventory.ini";
const MARK: &str =
    "# An Ansible inventory. `mnemose add server` adds to it for as long as this line is here.";
const UNGROUPED: &str = "ungrouped";
const MAX_BYTES: usize = 4 * 1024 * 1024;

#[derive(Debug, Default)]
pub struct NewServer {
    pub name: String,
    pub address: Option<String>,
    pub user: Option<String>,
    pub port: Option<u16>,
    pub groups: Vec<String>,
    pub environment: Option<String>,
}

/// Gives the inventory that it is now in, and the files that are new.
pub fn add_server(root: &Path, server: &NewServer) -> Result<(&'static str, Vec<String>), Error> {
    let fleet = Fleet {
        name: MAIN.into(),
        description: String::new(),
        inventory: vec![INVENTORY.into()],
        environment: PRODUCTION.into(),
    };
    server.check(&fleet).map_err(|cause| refused(cause, "see `mnemose add server --help`"))?;
    let findings =
        if root.exists() { declarations(root).map_err(Error::Problems)? } else { Findings::default() };
    let path = root.join(INVENTORY);
    let ours = read_text(&path, MAX_BYTES).ok().filter(|text| text.lines().any(|line| line.trim() == MARK));
    if ours.is_none() && (path.exists() || findings.has(Kind::Fleet) || !fleets::discover(root).is_empty()) {
        let then = if findings.has(Kind::Fleet) { "apply" } else { "init" };
        return Err(refused(
            "the project has an inventory of its own, which Mnemose does not rewrite",
            format!("add the server there, as in `{}`, then run `mnemose {then}`", server.line()),
        ));
    }

    let text = server.added_to(ours.as_deref().unwrap_or(MARK))?;
    let mut files = Vec::new();
    match ours {
        Some(_) => replace(&path, &text).map_err(|source| Error::Unwritable { path, source })?,
        None => files.push((INVENTORY.into(), text)),
    }
    if !findings.has(Kind::Fleet) {
        files.extend(fleets::files(&[fleet], &findings));
    }
    Ok((INVENTORY, add_all(root, files)?))
}

impl NewServer {
    /// Whatever passes needs no quotes in the inventory, and is no template and no flag.
    fn check(&self, fleet: &Fleet) -> Result<(), String> {
        let server = Server {
            name: self.name.clone(),
            fleet: fleet.name.clone(),
            groups: Vec::new(),
            vars: Default::default(),
        };
        if let Some(fault) = fleet::check(std::slice::from_ref(fleet), &[server]).pop() {
            return Err(fault.replace("`ansible_host`", "--address"));
        }
        for (flag, value, marks) in [("--address", &self.address, ":"), ("--user", &self.user, "@")] {
            if value.as_ref().is_some_and(|value| !is_plain_name(&value.replace(marks, "_"))) {
                return Err(format!(
                    "{flag} takes letters, digits, `.`, `_`, `-` and `{marks}`, and does not start with `-`"
                ));
            }
        }
        if self.address.as_ref().is_some_and(|address| address.matches(':').count() == 1) {
            return Err("--address takes no port; give that with --port".into());
        }
        for group in &self.groups {
            if !is_plain_name(group)
                || group.contains(['.', '-'])
                || group.starts_with(|letter: char| letter.is_ascii_digit())
            {
                return Err(format!(
                    "the group {group:?}: Ansible wants letters, digits and `_`, and no digit first"
                ));
            } else if [ALL, UNGROUPED].contains(&group.as_str()) {
                return Err(format!("the group {group:?} is Ansible's own"));
            }
        }
        if self.groups.contains(&self.name) || self.name == MAIN {
            return Err(format!("{:?} would name both the server and its group or fleet", self.name));
        }
        self.environment
            .as_ref()
            .map_or(Ok(()), |name| text::ENVIRONMENT.check(name).map_err(|cause| cause.to_string()))
    }

    fn line(&self) -> String {
        // Ansible reads a value that starts with a digit as a number if it can.
        let text = |value: &String| {
            if value.starts_with(char::is_numeric) && !value.contains(':') && value.matches('.').count() < 2 {
                format!("'\"{value}\"'")
            } else {
                value.clone()
            }
        };
        let variables = [
            ("ansible_host", self.address.as_ref().map(text)),
            ("ansible_user", self.user.as_ref().map(text)),
            ("ansible_port", self.port.map(|port| port.to_string())),
            ("mnemose", self.environment.as_ref().map(|name| format!("'{{\"environment\": \"{name}\"}}'"))),
        ];
        let words = variables.into_iter().filter_map(|(name, value)| Some(format!(" {name}={}", value?)));
        words.fold(self.name.clone(), |line, word| line + &word)
    }

    /// Its variables go with the first of its groups.
    fn added_to(&self, inventory: &str) -> Result<String, Error> {
        let mut lines: Vec<_> = inventory.lines().map(str::to_owned).collect();
        let (mut section, edit) = (UNGROUPED, format!("choose another name, or edit {INVENTORY}"));
        for line in inventory.lines() {
            let word = first_word(line);
            section = word.strip_prefix('[').map_or(section, |rest| rest.trim_end_matches(']'));
            let is_host = !section.contains(':') && !word.starts_with('[');
            let host = word.split(':').next().filter(|_| is_host);
            if host == Some(&self.name) || section.split(':').next() == Some(&self.name) {
                return Err(refused(format!("{INVENTORY} already has {:?}", self.name), edit));
            } else if let Some(group) = self.groups.iter().find(|group| host == Some(group)) {
                return Err(refused(
                    format!("{group:?} is a server in {INVENTORY}, so it cannot be a group"),
                    edit,
                ));
            }
        }
        let groups = if self.groups.is_empty() { &[UNGROUPED.to_owned()][..] } else { &self.groups };
        for (index, group) in
            groups.iter().enumerate().filter(|(index, group)| !groups[..*index].contains(group))
        {
            let (heading, entry) =
                (format!("[{group}]"), if index == 0 { self.line() } else { self.name.clone() });
            match lines.iter().position(|line| first_word(line) == heading) {
                Some(start) => {
                    let members = lines[start + 1..]
                        .iter()
                        .take_while(|line| !line.trim().is_empty() && !first_word(line).starts_with('['));
                    lines.insert(start + 1 + members.count(), entry);
                }
                None => lines.extend([String::new(), heading, entry]),
            }
        }
        Ok(lines.join("\n") + "\n")
    }
}

fn first_word(line: &str) -> &str {
    line.split_whitespace().next().unwrap_or_default()
}

/// All of it or none, with the line breaks and the mode that it had.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = path.canonicalize()?;
    let had_returns = fs::read(&path)?.contains(&b'\r');
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    file.write_all(text.replace('\n', if had_returns { "\r\n" } else { "\n" }).as_bytes())?;
    file.as_file().set_permissions(fs::metadata(&path)?.permissions())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
