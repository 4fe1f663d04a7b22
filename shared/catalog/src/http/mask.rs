//! Finds secrets in a reply. Encoders disagree on which characters they escape, so each character may
//! be spelt in any of the ways that a URL or JSON allows.

use std::cmp::Reverse;

pub(super) struct Mask<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Mask<'a> {
    /// `secrets` are names and values.
    pub fn new(secrets: &[(&'a str, &'a str)]) -> Self {
        let mut secrets: Vec<_> = secrets.iter().copied().filter(|(_, value)| !value.is_empty()).collect();
        // One secret may be a part of another.
        secrets.sort_by_key(|(_, value)| Reverse(value.len()));
        Self(secrets)
    }

    pub fn apply(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, (name, secret)| replace(&text, name, secret))
    }
}

fn replace(text: &str, name: &str, secret: &str) -> String {
    let (mut masked, mut copied) = (String::new(), 0);
    let may_start = |letter| matches!(letter, '%' | '\\' | '+') || secret.starts_with(letter);
    for (start, _) in text.match_indices(may_start) {
        if start >= copied
            && let Some(length) = spelling(&text.as_bytes()[start..], secret.as_bytes())
        {
            masked += &text[copied..start];
            masked += &format!("[secret {name}]");
            copied = text.ceil_char_boundary(start + length);
        }
    }
    masked + &text[copied..]
}

/// The length of the spelling of `secret` that `text` starts with.
fn spelling(text: &[u8], secret: &[u8]) -> Option<usize> {
    let escaped = secret.iter().try_fold(0, |length, &wanted| {
        let digit = |digit: u8| char::from(digit).to_digit(16);
        let is_code = |high, low| {
            (digit(high), digit(low)) == (Some(u32::from(wanted / 16)), Some(u32::from(wanted % 16)))
        };
        Some(
            length
                + match text[length..] {
                    [b'%', high, low, ..] if is_code(high, low) => 3,
                    [b'\\', b'u', b'0', b'0', high, low, ..] if is_code(high, low) => 6,
                    [b'\\', found, ..] if found == wanted && found.is_ascii_punctuation() => 2,
                    [found, ..] if found == wanted || (found, wanted) == (b'+', b' ') => 1,
                    _ => return None,
                },
        )
    });
    // A secret may itself hold what looks like an escape.
    escaped.or(text.starts_with(secret).then_some(secret.len()))
}
