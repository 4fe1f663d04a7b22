//! What the user reads. Results go to stdout; progress, questions and errors go to stderr.

pub mod changes;
pub mod command;
pub mod deployments;
pub mod error;
pub mod incident;
pub mod plan;
pub mod progress;
pub mod proposal;
pub mod record;
pub mod servers;
pub mod sheet;
pub mod summary;
pub mod table;
pub mod triggers;

use std::fmt::Display;
use std::io::Write;

/// A reader that has gone away, as `head` does, is no reason to fail.
pub fn print(text: impl Display) {
    let _ = writeln!(std::io::stdout(), "{text}");
}

/// JSON may hold raw what a terminal would obey, so that is written as escapes, which mean the same.
pub fn print_json(document: &serde_json::Value) {
    let mut text = String::new();
    for letter in format!("{document:#}").chars() {
        if letter == '\n' || !steers(letter) {
            text.push(letter);
        } else {
            text += &format!("\\u{:04x}", u32::from(letter));
        }
    }
    print(text);
}

/// For stderr. Work goes on whether or not anyone is reading.
pub fn note(text: impl Display) {
    let _ = writeln!(std::io::stderr(), "{text}");
}

pub fn warn(text: &str) {
    note(format_args!("{} {}", console::style("warning:").yellow().bold().for_stderr(), one_line(text)));
}

/// Text from elsewhere must not be able to move the cursor, recolour the terminal or reorder a line.
pub fn inert(text: &str) -> String {
    let escape = |letter: char| match letter {
        '\n' | '\t' => letter.to_string(),
        _ if steers(letter) => letter.escape_default().to_string(),
        _ => letter.to_string(),
    };
    text.chars().map(escape).collect()
}

/// Like [`inert`], for text that someone decides by: line breaks and invisible letters are escaped too.
pub fn one_line(text: &str) -> String {
    // Rust's own table of printable letters. An accent counts as one only behind another letter.
    let is_visible = |letter: char| match letter {
        ' '..='~' => true,
        _ => format!("a{letter}").escape_debug().count() == 2,
    };
    let escape =
        |letter| if is_visible(letter) { letter.to_string() } else { letter.escape_default().to_string() };
    text.chars().map(escape).collect()
}

fn steers(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first few, and how many more there are.
pub fn some_of(names: &[impl AsRef<str>]) -> String {
    const NAMED: usize = 10;
    let first = names.iter().take(NAMED).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if names.len() > NAMED { format!("{first} and {} more", names.len() - NAMED) } else { first }
}
