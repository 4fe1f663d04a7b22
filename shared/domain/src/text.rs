//! Limits on the text that users give us.

#[derive(Debug, Clone, Copy)]
pub struct Limit {
    field: &'static str,
    max_chars: usize,
}

pub const IDEMPOTENCY_KEY: Limit = Limit { field: "idempotency key", max_chars: 128 };
pub const NONCE: Limit = Limit { field: "nonce", max_chars: 128 };
pub const REASON: Limit = Limit { field: "reason", max_chars: 2000 };

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidText {
    #[error("the {field} is longer than the limit of {max_chars} characters")]
    TooLong { field: &'static str, max_chars: usize },
    /// SQLite's text functions stop at a NUL, so what follows one would not survive a backup.
    #[error("the {field} holds a NUL character")]
    Nul { field: &'static str },
}

impl Limit {
    pub fn check(self, text: &str) -> Result<(), InvalidText> {
        let Self { field, max_chars } = self;
        if text.chars().nth(max_chars).is_some() {
            Err(InvalidText::TooLong { field, max_chars })
        } else if text.contains('\0') {
            Err(InvalidText::Nul { field })
        } else {
            Ok(())
        }
    }
}
