//! JSON Schema's patterns are ECMAScript's, whose `.` and `\s` know of more characters than `regex_lite`'s.

use regex_lite::{Regex, RegexBuilder};

/// Matching takes time in proportion to this and to the text.
const MAX_COMPILED_BYTES: usize = 32 * 1024;
const SPACES: &str = r"\s\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff";

pub(super) fn compile(pattern: &str) -> Result<Regex, String> {
    let compiled = RegexBuilder::new(&translate(pattern)).size_limit(MAX_COMPILED_BYTES).build();
    compiled.map_err(|cause| format!("this pattern cannot be used: {cause}"))
}

fn translate(pattern: &str) -> String {
    let (mut translated, mut letters, mut in_class) = (String::new(), pattern.chars(), false);
    while let Some(letter) = letters.next() {
        match (letter, (letter == '\\').then(|| letters.next()).flatten(), in_class) {
            (_, Some('s'), true) => translated += SPACES,
            (_, Some('s'), false) => translated += &format!("[{SPACES}]"),
            (_, Some('S'), false) => translated += &format!("[^{SPACES}]"),
            (_, Some(escaped), _) => translated.extend([letter, escaped]),
            ('.', None, false) => translated += r"[^\n\r\u2028\u2029]",
            _ => {
                in_class = letter == '[' || (in_class && letter != ']');
                translated.push(letter);
            }
        }
    }
    translated
}
