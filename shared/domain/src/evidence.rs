//! Evidence: what the runner observed, named by its digest so that it cannot change unnoticed.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{
    digest::{Digest, canonical},
    id::CommandId,
};

const FORMAT: u32 = 1;

/// When in a command's life something was observed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    /// The preconditions and the preview, before the gate.
    Preview,
    /// The second look at those, then the run itself.
    Run,
    Verify,
    Rollback,
}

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
    pub fn new(command: CommandId, phase: Phase, mut seen: Map<String, Value>, now: Timestamp) -> Self {
        let label = [
            ("format", json!(FORMAT)),
            ("commandId", json!(command)),
            ("phase", json!(phase)),
            ("observedAt", json!(now)),
        ];
        seen.extend(label.map(|(name, value)| (name.to_owned(), value)));
        let document = canonical(&seen.into()).into_bytes();
        Self { digest: Digest::of(&document), document }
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
