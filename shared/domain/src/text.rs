//! The text that users give us. It is kept exactly as given, or refused.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy)]
pub struct Limit {
    field: &'static str,
    max_chars: usize,
    shape: Shape,
}

#[derive(Debug, Clone, Copy)]
enum Shape {
    Prose,
    /// One line that is not blank.
    Label,
    /// Something to type in a command or a header.
    Handle,
}

pub const DESCRIPTION: Limit = Limit { field: "description", max_chars: 2000, shape: Shape::Prose };
pub const ENVIRONMENT: Limit = Limit { field: "environment", max_chars: 64, shape: Shape::Handle };
pub const IDEMPOTENCY_KEY: Limit = Limit { field: "idempotency key", max_chars: 128, shape: Shape::Prose };
pub const KEY: Limit = Limit { field: "key", max_chars: 64, shape: Shape::Handle };
pub const NAME: Limit = Limit { field: "name", max_chars: 254, shape: Shape::Label };
pub const NONCE: Limit = Limit { field: "nonce", max_chars: 128, shape: Shape::Prose };
pub const OPERATION: Limit = Limit { field: "operation's name", max_chars: 64, shape: Shape::Handle };
pub const PROJECT_ID: Limit = Limit { field: "project id", max_chars: 128, shape: Shape::Label };
pub const PROVIDER: Limit = Limit { field: "provider", max_chars: 64, shape: Shape::Handle };
pub const PUBLIC_KEY: Limit = Limit { field: "public key", max_chars: 128, shape: Shape::Handle };
pub const REASON: Limit = Limit { field: "reason", max_chars: 2000, shape: Shape::Prose };
pub const RESOURCE: Limit = Limit { field: "name", max_chars: 64, shape: Shape::Handle };
pub const SEARCH: Limit = Limit { field: "text to find", max_chars: 200, shape: Shape::Prose };
pub const SECRET: Limit = Limit { field: "secret's name", max_chars: 64, shape: Shape::Handle };
pub const SERVICE_TOKEN: Limit =
    Limit { field: "service token's client id", max_chars: 128, shape: Shape::Handle };
pub const SLUG: Limit = Limit { field: "slug", max_chars: 64, shape: Shape::Handle };
pub const SUMMARY: Limit = Limit { field: "summary", max_chars: 500, shape: Shape::Label };
pub const TARGET: Limit = Limit { field: "target", max_chars: 128, shape: Shape::Label };
pub const VERSION: Limit = Limit { field: "version", max_chars: 64, shape: Shape::Label };
const EMAIL: Limit = Limit { field: "email address", max_chars: 254, shape: Shape::Label };

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidText {
    #[error("the {field} is longer than the limit of {max_chars} characters")]
    TooLong { field: &'static str, max_chars: usize },
    /// SQLite's text functions stop at a NUL, so what follows one could not be searched or compared.
    #[error("the {field} holds a NUL character")]
    Nul { field: &'static str },
    #[error("the {field} is blank")]
    Blank { field: &'static str },
    #[error("the {field} holds a line break or another control character")]
    Control { field: &'static str },
    #[error(
        "the {field} may hold only lower-case letters, digits, `.`, `_` and `-`, and must start with a letter or digit"
    )]
    NotAHandle { field: &'static str },
    #[error("{0:?} is not an email address")]
    NotAnEmail(String),
}

impl Limit {
    pub fn check(self, text: &str) -> Result<(), InvalidText> {
        let Self { field, max_chars, shape } = self;
        let is_plain = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit();
        // These reverse the text after them, so that one name could pass for another.
        let is_control = |letter: char| {
            letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        };
        Err(match shape {
            _ if text.chars().nth(max_chars).is_some() => InvalidText::TooLong { field, max_chars },
            _ if text.contains('\0') => InvalidText::Nul { field },
            Shape::Label | Shape::Handle if text.trim().is_empty() => InvalidText::Blank { field },
            Shape::Label if text.contains(is_control) => InvalidText::Control { field },
            Shape::Handle
                if !text.starts_with(is_plain)
                    || !text.chars().all(|letter| is_plain(letter) || "._-".contains(letter)) =>
            {
                InvalidText::NotAHandle { field }
            }
            _ => return Ok(()),
        })
    }
}

/// For text that comes from a machine, and so cannot be refused: at most `max_chars`, with no NUL.
pub fn cut(text: &str, max_chars: usize) -> String {
    let text = text.trim();
    let kept = match text.chars().nth(max_chars) {
        Some(_) => text.chars().take(max_chars - 1).chain(['…']).collect(),
        None => text.to_owned(),
    };
    kept.replace('\0', "\u{fffd}")
}

/// An email address in lower case, so that one person is never taken for two. It is ASCII, so
/// that two people are never taken for one.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Email(String);

impl Email {
    pub fn parse(text: &str) -> Result<Self, InvalidText> {
        let text = text.trim();
        EMAIL.check(text)?;
        let is_part = |part: &str| {
            !part.is_empty()
                && part.chars().all(|letter| letter.is_ascii_graphic() && !"@,;<>\"".contains(letter))
        };
        match text.split_once('@') {
            Some((name, domain)) if is_part(name) && is_part(domain) && domain.contains('.') => {
                Ok(Self(text.to_ascii_lowercase()))
            }
            _ => Err(InvalidText::NotAnEmail(text.to_owned())),
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Email {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
