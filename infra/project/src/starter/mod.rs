//! What `mnemose init` and `mnemose add` lay out. They rewrite no file of the user's.

mod fleets;
mod hosting;
mod operation;
mod server;

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

use mnemose_catalog::Kind;
use mnemose_repository::own::SCHEMAS;

pub(crate) use self::fleets::is_playbook;
pub use self::{
    hosting::{HostingLayout, add_hosting},
    operation::{Draft, add_operation},
    server::{NewServer, add_server},
};
use crate::{Problem, assemble::Findings, declarations, folder_of, schema};

/// Where `mnemose dev` listens unless it is told otherwise.
const DEV_URL: &str = "http://127.0.0.1:8787";
const SAMPLES: [(Kind, &str, &str); 5] = [
    (Kind::Origin, "local.yaml", include_str!("origin.yaml")),
    (Kind::Target, "gateway.yaml", include_str!("target.yaml")),
    (Kind::Operation, "health.yaml", include_str!("operation.yaml")),
    (Kind::Policy, "flags.yaml", include_str!("policy.yaml")),
    (Kind::Notification, "chat.yaml", include_str!("notification.yaml")),
];

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot write {}", path.display())]
    Unwritable { path: PathBuf, source: io::Error },
    #[error("{cause}")]
    Refused { cause: String, remedy: String },
    #[error("the project has errors")]
    Problems(Vec<Problem>),
}

/// What kind of folder it was.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Found {
    Nothing,
    Project,
    /// An Ansible repository, with the fleets that are now declared for it. There may be none.
    Ansible {
        fleets: Vec<String>,
        playbook: Option<String>,
    },
}

pub struct Layout {
    pub found: Found,
    /// From the project's folder.
    pub added: Vec<String>,
}

/// An Ansible repository with no fleet gets one for each inventory, and the starter operations. Any
/// other folder that declares something gets only the schemas that it lacks. A new one gets samples,
/// whose operation reads the health of `gateway`.
pub fn lay_out(root: &Path, gateway: Option<&str>) -> Result<Layout, Error> {
    let findings =
        if root.exists() { declarations(root).map_err(Error::Problems)? } else { Findings::default() };
    let fleets = if findings.has(Kind::Fleet) { Vec::new() } else { fleets::discover(root) };
    let playbook = fleets::a_playbook(root);
    let ansible = |playbook| Found::Ansible {
        fleets: fleets.iter().map(|fleet| fleet.name.clone()).collect(),
        playbook,
    };
    let (found, files) = if !fleets.is_empty() {
        (ansible(playbook), fleets::files(&fleets, &findings))
    } else if Kind::ALL.into_iter().any(|kind| findings.has(kind)) {
        (Found::Project, Vec::new())
    } else if playbook.is_some() || root.join(crate::ansible::config::FILE).exists() {
        (ansible(playbook), Vec::new())
    } else {
        let sample = |(kind, name, text): (_, _, &str)| {
            declaration(kind, name, &text.replace(DEV_URL, gateway.unwrap_or(DEV_URL)))
        };
        (Found::Nothing, SAMPLES.map(sample).into())
    };
    let mut added = add_all(root, files)?;
    for (name, target) in if fleets.is_empty() { Vec::new() } else { fleets::links(root, &fleets) } {
        let path = root.join(&name);
        match symlink(target, &path) {
            Ok(()) => added.push(name),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            Err(source) => return Err(Error::Unwritable { path, source }),
        }
    }
    Ok(Layout { found, added })
}

/// Its path, and its text under the comment that gives editors its schema.
fn declaration(kind: Kind, file: &str, text: &str) -> (String, String) {
    let comment = format!("# yaml-language-server: $schema=../{}", schema_path(kind));
    (format!("{}/{file}", folder_of(kind)), format!("{comment}\n{text}"))
}

/// Whether the project has a resource of the name that a starter's `text` declares.
fn is_declared(findings: &Findings, kind: Kind, text: &str) -> bool {
    let resources = findings.declared.iter().filter(|resource| resource.kind == kind);
    resources
        .filter_map(|resource| resource.name.as_ref())
        .any(|name| text.contains(&format!("\nname: {name}\n")))
}

fn schema_path(kind: Kind) -> String {
    format!("{SCHEMAS}/v1/{}", schema::file_name(kind))
}

/// As a YAML scalar, in quotes only where it needs them.
fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|letter: char| letter.is_ascii_alphabetic())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-/".contains(letter))
        && !["true", "false", "null", "yes", "no", "on", "off"].contains(&text.to_lowercase().as_str());
    if is_plain { text.into() } else { serde_json::json!(text).to_string() }
}

/// The nearest thing to `text` that a resource may be named.
fn handle(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && !"._".contains(letter));
    let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-").to_lowercase();
    name.trim_matches(['.', '_', '-']).chars().take(64).collect()
}

/// Adds the schemas too, and gives the files that were not there.
fn add_all(root: &Path, files: Vec<(String, String)>) -> Result<Vec<String>, Error> {
    let mut added = Vec::new();
    for (name, text) in files.into_iter().chain(Kind::ALL.map(|kind| (schema_path(kind), schema::text(kind))))
    {
        let path = root.join(&name);
        if add(&path, &text).map_err(|source| Error::Unwritable { path, source })? {
            added.push(name);
        }
    }
    Ok(added)
}

fn refused(cause: impl ToString, remedy: impl ToString) -> Error {
    Error::Refused { cause: cause.to_string(), remedy: remedy.to_string() }
}

/// Tells whether the file is new.
fn add(path: &Path, text: &str) -> io::Result<bool> {
    path.parent().map(fs::create_dir_all).transpose()?;
    match File::create_new(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        file => file?.write_all(text.as_bytes()).map(|()| true),
    }
}
