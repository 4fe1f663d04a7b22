//! A deployment's record, line by line.

use console::Style;
use similar::{ChangeTag, TextDiff};

/// Every line of both texts, behind its sign. The lines are not yet safe for a terminal.
pub fn difference(before: &str, after: &str) -> Vec<(String, Style)> {
    let line = |change: similar::Change<&str>| {
        let (sign, look) = match change.tag() {
            ChangeTag::Delete => ('-', Style::new().red()),
            ChangeTag::Insert => ('+', Style::new().cyan()),
            ChangeTag::Equal => ('=', Style::new()),
        };
        (format!("{sign} {}", change.value().trim_end_matches('\n')), look)
    };
    TextDiff::from_lines(before, after).iter_all_changes().map(line).collect()
}
