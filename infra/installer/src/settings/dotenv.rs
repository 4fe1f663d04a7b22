//! Reads `.env` files.
//!
//! Values are taken literally. The usual libraries expand `$name`, which silently changes a
//! passphrase, and quote a faulty line in their errors, which leaks one.

use std::collections::BTreeMap;

/// A line that cannot be read. It never holds a value.
#[derive(Debug, PartialEq, Eq)]
pub struct Fault {
    pub line: usize,
    pub cause: String,
}

/// Reads the variables that `is_wanted` picks. The file may be shared with other programs, so lines
/// about their variables are passed over, whatever their syntax.
pub fn parse(text: &str, is_wanted: impl Fn(&str) -> bool) -> (BTreeMap<String, String>, Vec<Fault>) {
    let mut values = BTreeMap::new();
    let mut faults = Vec::new();
    for (index, line) in
        text.trim_start_matches('\u{feff}').replace("\r\n", "\n").split(['\n', '\r']).enumerate()
    {
        let line = line.trim();
        let line =
            line.strip_prefix("export").filter(|rest| rest.starts_with([' ', '\t'])).unwrap_or(line).trim();
        let name_end = line.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        let (name, rest) = line.split_at(name_end.unwrap_or(line.len()));
        if !is_wanted(name) {
            // As in `set NAME=` or `$env:NAME=`. Passing it over could aim a run at production.
            let target =
                line.split_once('=').map(|(target, _)| target.trim_end()).filter(|_| !line.starts_with('#'));
            let name = target
                .and_then(|target| target.rsplit([' ', '\t', ':', '$']).next())
                .filter(|name| is_wanted(name));
            faults.extend(name.map(|name| Fault {
                line: index + 1,
                cause: format!("{name} is set in a form that .env files do not have"),
            }));
            continue;
        }
        let read = rest.trim_start().strip_prefix('=').ok_or("has no `=` after its name").and_then(value);
        let cause = match read {
            Ok(value) if value.is_empty() => continue,
            Ok(value) => match values.insert(name.to_owned(), value.clone()) {
                Some(earlier) if earlier != value => "is set a second time, to another value",
                _ => continue,
            },
            Err(cause) => cause,
        };
        faults.push(Fault { line: index + 1, cause: format!("{name} {cause}") });
    }
    (values, faults)
}

fn value(text: &str) -> Result<String, &'static str> {
    let trimmed = text.trim_start();
    let bare = without_comment(trimmed).trim_end().trim_matches('"');
    if [("$(", ")"), ("${", "}"), ("`", "`")]
        .iter()
        .any(|(open, close)| bare.starts_with(open) && bare.ends_with(close))
    {
        return Err("looks like something for a shell to expand, and values are taken literally");
    }
    let (value, rest) = match trimmed.chars().next() {
        Some('\'') => trimmed[1..].split_once('\'').map(|(value, rest)| (value.to_owned(), rest)),
        Some('"') => double_quoted(&trimmed[1..]),
        Some('‘' | '“') => return Err("starts with a curly quote"),
        _ => return Ok(without_comment(text).trim().to_owned()),
    }
    .ok_or("has a quote that is not closed")?;
    if without_comment(rest).trim().is_empty() { Ok(value) } else { Err("has text after its closing quote") }
}

/// As in a shell, a backslash escapes only `"`, `\` and `$`.
fn double_quoted(text: &str) -> Option<(String, &str)> {
    let mut value = String::new();
    let mut letters = text.char_indices().peekable();
    while let Some((at, letter)) = letters.next() {
        match letter {
            '"' => return Some((value, &text[at + 1..])),
            '\\' => value
                .push(letters.next_if(|(_, next)| "\"\\$".contains(*next)).map_or('\\', |(_, next)| next)),
            _ => value.push(letter),
        }
    }
    None
}

/// A `#` starts a comment only after white space, so `pass#word` stays whole.
fn without_comment(text: &str) -> &str {
    let start =
        text.match_indices('#').map(|(at, _)| at).find(|&at| text[..at].ends_with(char::is_whitespace));
    &text[..start.unwrap_or(text.len())]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Option<String>, Vec<Fault>> {
        let (mut values, faults) = parse(text, |name| name == "KEY");
        if faults.is_empty() { Ok(values.remove("KEY")) } else { Err(faults) }
    }

    #[test]
    fn files_as_people_write_them_give_the_same_value() {
        for text in [
            "KEY=a=b",
            "\u{feff}KEY=a=b\r\n",
            "OTHER=1\rKEY=a=b\r",
            "# note\n\n  export\tKEY = a=b  # why\n",
            "KEY='a=b' # why",
            "KEY=\"a=b\"",
            "KEY=\nKEY=a=b\nKEY=a=b",
            "PEM=\"first\nsecond\"\nnot a variable\nKEY=a=b\n#KEY=old",
        ] {
            assert_eq!(read(text), Ok(Some("a=b".into())), "{text:?}");
        }
    }

    #[test]
    fn values_are_literal() {
        for (written, value) in [
            ("pa$sword$", "pa$sword$"),
            ("\"pa$sword ${HOME}\"", "pa$sword ${HOME}"),
            ("'pa$$ \\n \"x\"'", "pa$$ \\n \"x\""),
            (r#""a\$b\"c\\d\e""#, r#"a$b"c\d\e"#),
            ("correct horse battery", "correct horse battery"),
            ("pass#word", "pass#word"),
            ("#first", "#first"),
            ("'a # b'", "a # b"),
            ("it's", "it's"),
        ] {
            assert_eq!(read(&format!("KEY={written}")), Ok(Some(value.into())), "{written}");
        }
    }

    #[test]
    fn a_line_meant_for_a_shell_is_never_misread() {
        for text in [
            "set KEY=a",
            "declare -x KEY=\"a\"",
            "$env:KEY = 'a'",
            "KEY=\"$(pass show x)\"",
            "KEY=${OTHER} # note",
        ] {
            assert!(read(text).is_err(), "{text}");
        }
        assert_eq!(read("KEY='$(meant)'"), Ok(Some("$(meant)".into())));
    }

    #[test]
    fn every_faulty_line_is_named_without_its_value() {
        let text = "KEY: hunter2\r\nKEY='hunter2\r\nKEY=\"hunter\"2\r\nKEY=“hunter2”\r\nKEY=a\r\nKEY=hunter2";
        let faults: Vec<_> =
            read(text).unwrap_err().into_iter().map(|fault| (fault.line, fault.cause)).collect();
        let expected = [
            (1, "KEY has no `=` after its name"),
            (2, "KEY has a quote that is not closed"),
            (3, "KEY has text after its closing quote"),
            (4, "KEY starts with a curly quote"),
            (6, "KEY is set a second time, to another value"),
        ];
        assert_eq!(faults, expected.map(|(line, cause)| (line, cause.to_owned())));
    }
}
