//! A deployment's backup, and what it takes for one to count as verified.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{id::CommandId, request::MAX_EXACT_INTEGER, text};

const MAX_TEXT_CHARS: usize = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum State {
    /// Bytes were copied, and nothing shows that they can be restored.
    Stored,
    Verified,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Backup {
    /// That of the command that took it.
    pub id: CommandId,
    pub state: State,
    pub sha256: String,
    pub bytes: u64,
    /// Where its copy is, off the server.
    pub copy: String,
    pub tables: u32,
    pub rows: u64,
    #[serde(with = "jiff::fmt::serde::timestamp::millisecond::required")]
    pub taken_at: Timestamp,
    /// When it was last restored whole.
    #[serde(with = "jiff::fmt::serde::timestamp::millisecond::optional")]
    pub verified_at: Option<Timestamp>,
    /// Why it is only stored.
    pub cause: Option<String>,
}

/// What a playbook reports of a backup. It gives counts, and never the verdict.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Finding {
    pub sha256: String,
    pub bytes: u64,
    pub copy: String,
    /// The rows of each table, in the snapshot that was dumped.
    pub tables: BTreeMap<String, u64>,
    /// The same of the scratch database, if the dump has been restored into one.
    pub restored: Option<BTreeMap<String, u64>>,
    pub error: Option<String>,
}

impl Finding {
    /// A new backup, if anything was stored.
    pub fn into_backup(self, id: CommandId, now: Timestamp) -> Option<Backup> {
        let is_digest = self.sha256.len() == 64 && self.sha256.bytes().all(|byte| byte.is_ascii_hexdigit());
        let stored = Backup {
            id,
            state: State::Stored,
            sha256: self.sha256.clone(),
            bytes: self.bytes.min(MAX_EXACT_INTEGER),
            copy: text::cut(&self.copy, MAX_TEXT_CHARS),
            tables: self.tables.len() as u32,
            rows: self.rows(),
            taken_at: now,
            verified_at: None,
            cause: None,
        };
        (is_digest && !self.copy.is_empty()).then(|| stored.judged_by(&self, now))
    }

    fn rows(&self) -> u64 {
        self.tables.values().copied().fold(0, u64::saturating_add).min(MAX_EXACT_INTEGER)
    }
}

impl Backup {
    /// The latest look decides, so one that has decayed is no longer verified.
    #[must_use]
    pub fn judged_by(self, finding: &Finding, now: Timestamp) -> Self {
        match self.check(finding) {
            Ok(()) => Self { state: State::Verified, verified_at: Some(now), cause: None, ..self },
            Err(cause) => {
                Self { state: State::Stored, cause: Some(text::cut(&cause, MAX_TEXT_CHARS)), ..self }
            }
        }
    }

    fn check(&self, finding: &Finding) -> Result<(), String> {
        let Finding { sha256, tables, restored, error, .. } = finding;
        if let Some(error) = error {
            return Err(error.clone());
        }
        if (sha256, tables.len() as u32, finding.rows()) != (&self.sha256, self.tables, self.rows) {
            return Err("what was restored is not the dump that was stored".into());
        }
        if self.bytes == 0 || tables.is_empty() {
            return Err("it holds no table".into());
        }
        let restored = restored.as_ref().ok_or("it has not been restored yet")?;
        match tables.keys().chain(restored.keys()).find(|name| tables.get(*name) != restored.get(*name)) {
            None => Ok(()),
            Some(name) => {
                let count =
                    |rows: Option<&u64>| rows.map_or("no such table".into(), |rows| format!("{rows} rows"));
                Err(format!(
                    "{name} had {}, and its restore has {}",
                    count(tables.get(name)),
                    count(restored.get(name))
                ))
            }
        }
    }
}
