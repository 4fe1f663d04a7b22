//! API tokens. Only their hashes are ever stored.

use std::{fmt, str::FromStr};

use crate::digest::Digest;

const PREFIX: &str = "mnm_";

/// A bearer token: `mnm_` and 64 hex digits.
#[derive(Clone)]
pub struct Token(String);

/// A token holds 256 random bits, so a fast, unsalted hash is enough to protect it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TokenHash(Digest);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("a Mnemose token is `{PREFIX}` followed by 64 lower-case hex digits")]
pub struct MalformedToken;

impl Token {
    pub fn from_entropy(entropy: [u8; 32]) -> Self {
        Self(format!("{PREFIX}{}", hex::encode(entropy)))
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    pub fn hash(&self) -> TokenHash {
        TokenHash(Digest::of(&self.0))
    }
}

impl FromStr for Token {
    type Err = MalformedToken;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let digits = text.strip_prefix(PREFIX).ok_or(MalformedToken)?;
        let is_hex = digits.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'));
        if digits.len() == 64 && is_hex { Ok(Self(text.to_owned())) } else { Err(MalformedToken) }
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Token(redacted)")
    }
}

impl TokenHash {
    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }
}
