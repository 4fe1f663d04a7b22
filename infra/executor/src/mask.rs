//! Takes secrets out of text, in every spelling that a playbook commonly gives them.

use std::collections::BTreeSet;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

const HIDDEN: &str = "***";
/// Stands where text was taken out before it came here.
pub const CUT: char = '\u{e000}';
const CUT_NOTE: &str = "\n[… cut …]\n";
/// A long secret is sought in pieces of this size. So if a cut runs through it, all that cannot be
/// recognised lies this close to the cut, and is dropped.
const PIECE: usize = 32;
/// Anything shorter is masked only as a whole word: it would otherwise be readable from the words that it spoils.
const SHORT: usize = 4;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const RESERVED_IN_PATH: &AsciiSet = &RESERVED.remove(b'/');

#[derive(Default)]
pub struct Mask {
    pieces: BTreeSet<Vec<u8>>,
    finder: Option<AhoCorasick>,
}

impl Mask {
    pub fn learn(&mut self, secret: &str) {
        let (secret, whole) = (secret.trim(), secret);
        // A diff puts a sign before each line. A line of punctuation alone gives nothing away.
        let lines = secret.lines().map(str::trim).filter(|line| line.contains(char::is_alphanumeric));
        let texts = lines.chain([secret]).flat_map(spellings);
        let encoded = [secret, whole].into_iter().flat_map(base64_spellings);
        for text in texts.chain(encoded).filter(|text| !text.is_empty()).collect::<BTreeSet<_>>() {
            let text = text.as_bytes();
            let last = &text[text.len().saturating_sub(PIECE)..];
            for piece in text.chunks_exact(PIECE).chain([last]).filter(|piece| !piece.trim_ascii().is_empty())
            {
                if self.pieces.insert(piece.into()) {
                    self.finder = None;
                }
            }
        }
    }

    pub fn learn_leaves(&mut self, value: &Value) {
        match value {
            Value::String(text) => self.learn(text),
            Value::Number(number) => self.learn(&number.to_string()),
            Value::Array(items) => items.iter().for_each(|item| self.learn_leaves(item)),
            Value::Object(fields) => fields.values().for_each(|field| self.learn_leaves(field)),
            Value::Null | Value::Bool(_) => {}
        }
    }

    pub fn text(&mut self, text: &str) -> String {
        let parts: Vec<_> = text.split(CUT).collect();
        let masked = parts.iter().enumerate().map(|(index, part)| {
            let start = if index == 0 { 0 } else { part.ceil_char_boundary(PIECE) };
            let margin = if index + 1 == parts.len() { 0 } else { PIECE };
            let end = part.floor_char_boundary(part.len().saturating_sub(margin));
            self.window(part, start..end.max(start))
        });
        masked.collect::<Vec<_>>().join(CUT_NOTE).replace('\0', "\u{fffd}")
    }

    pub fn value(&mut self, value: Value) -> Value {
        match value {
            Value::String(text) => self.text(&text).into(),
            Value::Number(number) if self.pieces.contains(number.to_string().as_bytes()) => HIDDEN.into(),
            Value::Array(items) => items.into_iter().map(|item| self.value(item)).collect(),
            Value::Object(fields) => {
                fields.into_iter().map(|(key, field)| (self.text(&key), self.value(field))).collect()
            }
            other => other,
        }
    }

    /// Where one file's diff adds a secret, any line that it removes may hold the secret's previous
    /// value, which nobody here knows. Of such a line, only what leads up to a secret in an added
    /// line is shown.
    pub fn diff(&mut self, diff: &str) -> String {
        let masked = self.text(diff);
        let headers = if diff.starts_with("--- ") { 2 } else { 0 };
        let added = masked.lines().skip(headers).filter_map(|line| line.strip_prefix('+'));
        let added: BTreeSet<_> = added.collect();
        let leads: BTreeSet<_> = added.iter().filter_map(|line| Some(line.split_once(HIDDEN)?.0)).collect();
        let may_add_one = diff.contains(CUT) && !self.pieces.is_empty();
        if leads.is_empty() && !may_add_one {
            return masked;
        }
        let lines = masked.lines().enumerate().map(|(index, line)| match line.strip_prefix('-') {
            Some(old) if index >= headers && !old.trim().is_empty() && !added.contains(old) => {
                format!("-{}{HIDDEN}\n", leads.iter().rfind(|lead| old.starts_with(**lead)).unwrap_or(&""))
            }
            _ => format!("{line}\n"),
        });
        lines.collect()
    }

    fn window(&mut self, text: &str, window: Range<usize>) -> String {
        let (mut shown, mut at) = (String::new(), window.start);
        for secret in
            self.find(text).iter().filter(|found| found.end > window.start && found.start < window.end)
        {
            shown += &text[at..secret.start.max(at)];
            shown += HIDDEN;
            at = secret.end.min(window.end);
        }
        shown + &text[at..window.end]
    }

    /// In order, and none touching the next.
    fn find(&mut self, text: &str) -> Vec<Range<usize>> {
        if self.pieces.is_empty() {
            return Vec::new();
        }
        if self.finder.is_none() {
            let kind = Some(AhoCorasickKind::NoncontiguousNFA);
            self.finder = AhoCorasick::builder().kind(kind).build(&self.pieces).ok();
        }
        let Some(finder) = &self.finder else { return std::iter::once(0..text.len()).collect() };
        let mut merged: Vec<Range<usize>> = Vec::new();
        // These come in the order of their ends.
        for found in finder.find_overlapping_iter(text) {
            let mut range = text.floor_char_boundary(found.start())..text.ceil_char_boundary(found.end());
            let in_a_word = text[..range.start].ends_with(char::is_alphanumeric)
                || text[range.end..].starts_with(char::is_alphanumeric);
            if found.len() < SHORT && in_a_word {
                continue;
            }
            while let Some(earlier) = merged.pop_if(|earlier| earlier.end >= range.start) {
                range.start = range.start.min(earlier.start);
            }
            merged.push(range);
        }
        merged
    }
}

/// As it is, and as JSON, URLs, YAML and shells write it.
fn spellings(text: &str) -> Vec<String> {
    let json = Value::from(text).to_string();
    let json = &json[1..json.len() - 1];
    let ascii = json.encode_utf16().map(|unit| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    });
    let url = utf8_percent_encode(text, RESERVED).to_string();
    vec![
        text.into(),
        json.into(),
        ascii.collect(),
        url.replace("%20", "+"),
        url,
        utf8_percent_encode(text, RESERVED_IN_PATH).to_string(),
        text.replace('\'', "''"),
        text.replace('\'', r#"'"'"'"#),
        text.replace('\\', r"\\").replace('\'', r"\'"),
    ]
}

/// Alone, and at each of the three offsets that it can have in a longer text, as in `user:password`.
fn base64_spellings(text: &str) -> Vec<String> {
    let mut all = vec![STANDARD.encode(text)];
    for offset in (0..3).filter(|_| text.len() >= SHORT) {
        let shifted = [&[0; 2][..offset], text.as_bytes()].concat();
        let own_digits = (offset * 8).div_ceil(6)..shifted.len() * 8 / 6;
        let encoded = [STANDARD_NO_PAD.encode(&shifted), URL_SAFE_NO_PAD.encode(&shifted)];
        all.extend(encoded.map(|digits| digits[own_digits.clone()].to_owned()));
    }
    all
}

#[cfg(test)]
mod tests;
