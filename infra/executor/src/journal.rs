//! One file for each attempt, which says how far its latest job came.
//!
//! A job is entered before Ansible starts, and its report replaces that entry before it is sent. So
//! whenever the executor dies, no job is run twice and no report is lost.

use std::path::{Path, PathBuf};
use std::{fs, io};

use mnemose_domain::evidence::Phase;
use mnemose_domain::id::{AttemptId, CommandId};
use mnemose_domain::playbook::Report;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::state::write_durably;

const FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub command: CommandId,
    pub attempt: AttemptId,
    pub phase: Phase,
    pub stage: Stage,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Started,
    Reported(Report),
}

#[derive(Serialize, Deserialize)]
struct Stored<Entry> {
    format: u32,
    entry: Entry,
}

pub struct Journal(pub PathBuf);

impl Journal {
    pub async fn write(&self, entry: &Entry) -> io::Result<()> {
        let (path, content) =
            (self.path(entry.attempt), serde_json::to_vec(&Stored { format: FORMAT, entry })?);
        tokio::task::spawn_blocking(move || write_durably(&path, &content)).await?
    }

    /// If this is lost, the report is only sent again.
    pub fn close(&self, attempt: AttemptId) {
        let _ = fs::remove_file(self.path(attempt));
    }

    /// Keeps for a person a report that the gateway will never take.
    pub fn set_aside(&self, attempt: AttemptId) -> PathBuf {
        let (path, aside) = (self.path(attempt), self.path(attempt).with_extension("refused"));
        if fs::rename(&path, &aside).is_ok() { aside } else { path }
    }

    pub fn entries(&self) -> Result<Vec<Entry>, Error> {
        let unreadable = |path: &Path, error: io::Error| {
            let help = "run the version of `mnemose` that wrote it, or move it away to give up its result";
            Error::new(format!("cannot read {}: {error}", path.display()), help)
        };
        let files = fs::read_dir(&self.0).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let paths = files.map_err(|error| unreadable(&self.0, error))?.into_iter().map(|file| file.path());
        let paths = paths.filter(|path| path.extension().is_some_and(|extension| extension == "json"));
        paths.map(|path| read(&path).map_err(|error| unreadable(&path, error))).collect()
    }

    fn path(&self, attempt: AttemptId) -> PathBuf {
        self.0.join(format!("{attempt}.json"))
    }
}

fn read(path: &Path) -> io::Result<Entry> {
    let Stored { format, entry } = serde_json::from_slice::<Stored<serde_json::Value>>(&fs::read(path)?)?;
    match format {
        FORMAT => Ok(serde_json::from_value(entry)?),
        _ => Err(io::Error::other(format!("it is of format {format}, and this version knows {FORMAT}"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_of_an_unknown_format_is_refused_and_a_half_written_one_is_passed_over() {
        let folder = tempfile::tempdir().unwrap();
        let journal = Journal(folder.path().into());
        fs::write(folder.path().join(".tmpAbC123"), "{\"form").unwrap();
        assert_eq!(journal.entries().unwrap(), []);
        fs::write(folder.path().join("next.json"), r#"{"format": 2, "entry": []}"#).unwrap();
        assert!(journal.entries().unwrap_err().to_string().contains("of format 2"));
    }
}
