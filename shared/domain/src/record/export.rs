//! An export: a header, the receipts with each checkpoint after the last one that it covers, and an
//! end, as JSON lines.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Checkpoint, FORMAT, Flaw, PublicKey};
use crate::id::TenantId;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase", deny_unknown_fields)]
pub enum Line {
    Header(Header),
    Receipt {
        number: u32,
        /// Text, so that it stays the very bytes that were hashed.
        body: String,
        /// The document whose digest the body names.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        evidence: Option<String>,
    },
    Checkpoint(Checkpoint),
    End {
        receipts: u32,
    },
}

/// Nothing here is signed. It says only what the rest should be checked against.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Header {
    pub format: u32,
    /// The origin of the install's API.
    pub install: String,
    pub tenant_id: TenantId,
    pub public_key: PublicKey,
    pub exported_at: Timestamp,
    pub with_evidence: bool,
}

impl Line {
    /// Gives `None` for a blank line. A byte order mark and the line's ending count for nothing.
    pub fn parse(bytes: &[u8]) -> Result<Option<Self>, Flaw> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii();
        if bytes.is_empty() {
            return Ok(None);
        }
        match serde_json::from_slice(bytes) {
            Ok(Self::Header(Header { format, .. })) if format != FORMAT => Err(Flaw::Format(format.into())),
            Ok(line) => Ok(Some(line)),
            // Another format may have other fields.
            Err(error) => Err(
                match serde_json::from_slice::<Value>(bytes).ok().and_then(|line| line["format"].as_u64()) {
                    Some(format) if format != u64::from(FORMAT) => Flaw::Format(format),
                    _ => Flaw::Malformed(error.to_string().replace("at line 1 column", "at column")),
                },
            ),
        }
    }
}

impl fmt::Display for Line {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}
