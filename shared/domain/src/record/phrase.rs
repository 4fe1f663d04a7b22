//! How users' text and data appear within a sentence.

use jiff::Timestamp;
use serde_json::{Map, Value};

use crate::principal::Actor;

const MAX_SHOWN_BYTES: usize = 400;
const MAX_LISTED: usize = 10;

/// Keeps a sentence to one line that reads as it is stored, so that nothing in it can pass for
/// another sentence or steer a terminal.
pub(super) fn one_line(sentence: &str) -> String {
    let mut line = String::with_capacity(sentence.len());
    for letter in sentence.chars() {
        if letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            line.extend(letter.escape_default());
        } else {
            line.push(letter);
        }
    }
    line
}

pub(super) fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

/// As JSON, cut short if it is long.
pub(super) fn shown(value: &Value) -> String {
    let text = value.to_string();
    let kept = &text[..text.floor_char_boundary(MAX_SHOWN_BYTES)];
    format!("{kept}{}", if kept.len() < text.len() { "…" } else { "" })
}

pub(super) fn values(fields: &Map<String, Value>) -> String {
    listed(fields.iter().map(|(name, value)| format!("{name} = {}", shown(value))))
}

pub(super) fn listed(items: impl ExactSizeIterator<Item = String>) -> String {
    let rest = items.len().saturating_sub(MAX_LISTED);
    let list = items.take(MAX_LISTED).collect::<Vec<_>>().join(", ");
    if rest == 0 { list } else { format!("{list} and {rest} more") }
}

pub(super) fn who(actor: Option<&Actor>) -> String {
    actor.map_or_else(|| "Mnemose".into(), |actor| format!("{} ({})", actor.name, actor.role))
}

pub(super) fn saying(reason: Option<&str>) -> String {
    reason.map(|reason| format!(", saying {}", quoted(reason))).unwrap_or_default()
}

pub(super) fn time(at: Timestamp) -> String {
    format!("{at:.0}")
}
