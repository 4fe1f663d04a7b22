//! What the user reads. Results go to stdout; progress, questions and errors go to stderr.

pub mod changes;
pub mod error;
pub mod plan;
pub mod progress;
pub mod summary;
pub mod table;

use std::fmt::Display;
use std::io::Write;

/// A reader that has gone away, as `head` does, is no reason to fail.
pub fn print(text: impl Display) {
    let _ = writeln!(std::io::stdout(), "{text}");
}

/// For stderr. Work goes on whether or not anyone is reading.
pub fn note(text: impl Display) {
    let _ = writeln!(std::io::stderr(), "{text}");
}

/// Text from elsewhere must not be able to move the cursor or recolour the terminal.
pub fn inert(text: &str) -> String {
    let escape = |letter: char| match letter {
        '\n' | '\t' => letter.to_string(),
        _ if letter.is_control() => letter.escape_default().to_string(),
        _ => letter.to_string(),
    };
    text.chars().map(escape).collect()
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
