//! Evidence: what an attempt observed, named by its digest so that it cannot change unnoticed.

use jiff::Timestamp;
use serde_json::json;

use crate::{command::Command, digest::Digest};

const FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Evidence {
    pub digest: Digest,
    /// Canonical JSON (RFC 8785).
    pub document: Vec<u8>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BrokenEvidence {
    #[error("the evidence {0} is missing from the reports bucket")]
    Missing(Digest),
    #[error("the evidence {0} in the reports bucket does not match its digest")]
    Altered(Digest),
}

impl Evidence {
    /// All that a ping observes: that this build of the runner received this input.
    pub fn of_ping(command: &Command, runner_build: &str, now: Timestamp) -> serde_json::Result<Self> {
        let document = serde_json_canonicalizer::to_vec(&json!({
            "format": FORMAT,
            "commandId": command.id,
            "input": command.request.operation.input(),
            "runnerBuild": runner_build,
            "observedAt": now,
        }))?;
        Ok(Self { digest: Digest::of(&document), document })
    }

    /// Checks what was found under `digest`.
    pub fn check(digest: Digest, found: Option<Vec<u8>>) -> Result<Self, BrokenEvidence> {
        match found {
            Some(document) if Digest::of(&document) == digest => Ok(Self { digest, document }),
            Some(_) => Err(BrokenEvidence::Altered(digest)),
            None => Err(BrokenEvidence::Missing(digest)),
        }
    }
}
