//! What `mnemose init` lays out. It only ever adds files.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
};

use mnemose_catalog::Kind;

use crate::{assemble::Findings, folder, folder_of, schema};

/// Where `mnemose dev` listens unless it is told otherwise.
const DEV_URL: &str = "http://127.0.0.1:8787";
const SCHEMAS: &str = "schemas/mnemose/v1";
const SAMPLES: [(Kind, &str, &str); 5] = [
    (Kind::Origin, "local.yaml", include_str!("origin.yaml")),
    (Kind::Target, "gateway.yaml", include_str!("target.yaml")),
    (Kind::Operation, "health.yaml", include_str!("operation.yaml")),
    (Kind::Policy, "flags.yaml", include_str!("policy.yaml")),
    (Kind::Notification, "chat.yaml", include_str!("notification.yaml")),
];

#[derive(Debug, thiserror::Error)]
#[error("cannot create {}", path.display())]
pub struct Unwritable {
    path: PathBuf,
    source: io::Error,
}

/// Gives the files that it added, relative to `root`. A folder that already declares something
/// gets only the schemas that it lacks. The sample operation reads the health of `gateway`.
pub fn lay_out(root: &Path, gateway: Option<&str>) -> Result<Vec<String>, Unwritable> {
    let sources = folder::list(root, &mut Findings::default());
    let is_new = sources.map_or(!root.exists(), |sources| sources.iter().all(|source| source.home.is_none()));
    let samples = SAMPLES.into_iter().filter(|_| is_new).map(|(kind, name, text)| {
        let comment = format!("# yaml-language-server: $schema=../{SCHEMAS}/{}", schema::file_name(kind));
        let text = text.replace(DEV_URL, gateway.unwrap_or(DEV_URL));
        (format!("{}/{name}", folder_of(kind)), format!("{comment}\n{text}"))
    });
    let schemas =
        Kind::ALL.map(|kind| (format!("{SCHEMAS}/{}", schema::file_name(kind)), schema::text(kind)));

    let mut added = Vec::new();
    for (name, text) in samples.chain(schemas) {
        let path = root.join(&name);
        if add(&path, &text).map_err(|source| Unwritable { path, source })? {
            added.push(name);
        }
    }
    Ok(added)
}

/// Tells whether the file is new.
fn add(path: &Path, text: &str) -> io::Result<bool> {
    path.parent().map(fs::create_dir_all).transpose()?;
    match File::create_new(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        file => file?.write_all(text.as_bytes()).map(|()| true),
    }
}
