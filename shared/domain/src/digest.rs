//! Content digests.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest as _, Sha256};

/// A SHA-256 digest, in lower-case hex.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digest(String);

impl Digest {
    pub fn of(content: impl AsRef<[u8]>) -> Self {
        Self(hex::encode(Sha256::digest(content)))
    }

    pub fn of_json(value: &Value) -> Self {
        Self::of(canonical(value))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// The one way to write `value` (RFC 8785).
#[expect(
    clippy::expect_used,
    reason = "only NaN and keys that are not strings fail, and a Value has neither"
)]
pub fn canonical(value: &Value) -> String {
    serde_json_canonicalizer::to_string(value).expect("a Value has a canonical form")
}
