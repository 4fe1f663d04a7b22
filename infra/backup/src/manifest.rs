//! What a backup holds, as the source's replies described it.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::database::Fingerprint;
use crate::error::{BackupError, Result, at, damaged};
use crate::folder::{self, Seal};
use crate::tally::Tallies;

const FILE: &str = "manifest.json";
const FORMAT: u64 = 1;

/// Where and when a backup was taken.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Label {
    pub environment: String,
    pub account_id: String,
    pub release: Option<String>,
    pub taken_at: Timestamp,
    /// The install's key, as an age file.
    pub sealed_key: Option<String>,
    /// Names the key that the data needs, even where the backup lacks it.
    pub key_id: Option<String>,
    /// How the environment was set up, in the installer's terms.
    pub choices: Value,
    /// A store was gone, or half replaced or deleted, when this was taken.
    pub is_partial: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Manifest {
    pub label: Label,
    pub database: Option<DatabasePart>,
    pub entries: EntriesPart,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct DatabasePart {
    pub file: Seal,
    pub contents: Fingerprint,
    /// How many rows broke a foreign key in the source itself.
    pub dangling_references: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct EntriesPart {
    pub file: Seal,
    pub stores: Tallies,
}

impl Manifest {
    pub fn write(&self, folder: &Path) -> Result<()> {
        let mut backup = json!(self);
        let document = json!({ "format": FORMAT, "sha256": digest(&mut backup), "backup": backup });
        folder::write(folder, FILE, format!("{document:#}\n").as_bytes())
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        let bytes = fs::read(&path).map_err(|cause| match cause.kind() {
            ErrorKind::NotFound if folder.is_dir() => BackupError::Unfinished(folder.into()),
            ErrorKind::NotFound => at(folder)(cause),
            _ => at(&path)(cause),
        })?;
        let unreadable = |cause| damaged(folder, format_args!("{FILE} cannot be read ({cause})"));
        let mut document: Value = serde_json::from_slice(&bytes).map_err(unreadable)?;
        match document["format"].as_u64() {
            Some(FORMAT) => {}
            Some(found) if found > FORMAT => {
                return Err(BackupError::NewerFormat { folder: folder.into(), found, known: FORMAT });
            }
            _ => return Err(damaged(folder, format_args!("{FILE} names no known format"))),
        }
        let mut backup = document["backup"].take();
        if document["sha256"] != digest(&mut backup) {
            return Err(damaged(folder, format_args!("{FILE} has changed since it was written")));
        }
        serde_json::from_value(backup).map_err(unreadable)
    }
}

fn digest(backup: &mut Value) -> String {
    backup.sort_all_objects();
    hex::encode(Sha256::digest(backup.to_string()))
}
