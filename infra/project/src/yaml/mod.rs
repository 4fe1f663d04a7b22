//! YAML as trees that know where each value was written. Aliases and merge keys are written out.

mod compose;
mod scalar;

use granit_parser::{ErrorKind, ScanError};
use serde_json::Value;

use self::compose::{Composer, Stop};
use crate::Position;

/// With what the API wraps around a resource, this stays within the API's own limit.
const MAX_DEPTH: usize = 24;
const MAX_ANSIBLE_DEPTH: usize = 100;
const MAX_VALUES: usize = 40_000;
const MAX_KEY_BYTES: usize = 200;
const MAX_TEXT_BYTES: usize = 2 * 1024 * 1024;

/// Text that is copied from a web page has these.
const NO_BREAK_SPACE: char = '\u{a0}';
const USE_A_SPACE: &str = "this is a no-break space, which YAML takes for a letter; type a plain space";
const QUOTE_IT: &str =
    "YAML takes this `{{` for a mapping; put the whole value in quotes, as in \"{{ input.size }}\"";

#[derive(Debug, Clone)]
pub(crate) struct Node {
    pub at: Position,
    pub body: Body,
}

#[derive(Debug, Clone)]
pub(crate) enum Body {
    Scalar {
        value: Value,
        /// It is a number that JSON writes another way, as it does `1.10` or `007`.
        is_respelt: bool,
    },
    List(Vec<Node>),
    Map(Vec<Entry>),
    /// What is wrong with it has been reported.
    Broken,
}

#[derive(Debug, Clone)]
pub(crate) struct Entry {
    pub key: String,
    pub at: Position,
    pub value: Node,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    Ours,
    /// It has tags, and the last of two equal keys wins.
    Ansible,
}

#[derive(Default)]
pub(crate) struct Parsed {
    pub documents: Vec<Node>,
    pub errors: Vec<(Position, String)>,
    pub has_lost_a_document: bool,
}

/// What a whole project has used, with its aliases written out.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Budget {
    values: usize,
    bytes: usize,
}

impl Budget {
    pub fn is_spent(self) -> bool {
        self.values > MAX_VALUES || self.bytes > MAX_TEXT_BYTES
    }
}

impl Node {
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries().iter().find(|entry| entry.key == key).map(|entry| &entry.value)
    }

    pub fn entries(&self) -> &[Entry] {
        if let Body::Map(entries) = &self.body { entries } else { &[] }
    }

    /// Anything but a list or null is a list of itself.
    pub fn items(&self) -> &[Self] {
        match &self.body {
            Body::List(items) => items,
            _ if self.is_null() => &[],
            _ => std::slice::from_ref(self),
        }
    }

    pub fn text(&self) -> Option<&str> {
        if let Body::Scalar { value, .. } = &self.body { value.as_str() } else { None }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.body, Body::Scalar { value: Value::Null, .. })
    }
}

/// After a document that is not YAML, it starts again at the next `---`.
pub(crate) fn parse(text: &str, budget: &mut Budget) -> Parsed {
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let (mut parsed, mut skipped, mut rest) = (Parsed::default(), 0, text);
    while let Err((at, stop)) =
        Composer::new(rest, skipped, Dialect::Ours, budget, &mut parsed).read_documents()
    {
        parsed.has_lost_a_document = true;
        let error = match stop {
            Stop::Syntax(error) => explain(&error, at, &lines),
            Stop::TooDeep => (at, too_deep()),
            Stop::TooLarge => (at, too_large()),
        };
        if parsed.errors.last() != Some(&error) {
            parsed.errors.push(error);
        }
        let starts_a_document = |&index: &usize| lines[index].starts_with("---");
        let next = (at.line.max(skipped + 1)..lines.len()).find(starts_a_document);
        let Some(next) = next.filter(|_| !budget.is_spent()) else { break };
        rest = &rest[lines[skipped..next].iter().map(|line| line.len()).sum::<usize>()..];
        skipped = next;
    }
    parsed
}

/// The one document of a playbook or the like, which is null in an empty file; or where it goes wrong.
pub(crate) fn parse_ansible(text: &str) -> Result<Node, Position> {
    let mut parsed = Parsed::default();
    let outcome =
        Composer::new(text, 0, Dialect::Ansible, &mut Budget::default(), &mut parsed).read_documents();
    outcome.map_err(|(at, _)| at)?;
    match (parsed.errors.first(), parsed.documents.get(1)) {
        (Some(&(at, _)), _) | (_, Some(&Node { at, .. })) => Err(at),
        _ => Ok(parsed.documents.pop().unwrap_or(Node { at: Position::START, body: scalar::resolve("") })),
    }
}

/// For a tab the parser may blame an earlier line, and for a no-break space a later one.
fn explain(error: &ScanError, at: Position, lines: &[&str]) -> (Position, String) {
    let tab = |(line, text): (usize, &&str)| {
        let rest = text.trim_start_matches(' ');
        rest.starts_with('\t').then_some(Position { line, column: text.len() - rest.len() + 1 })
    };
    if error.info().contains("tab")
        && let Some(at) = (1..).zip(lines).skip(at.line - 1).find_map(tab)
    {
        return (at, "YAML is indented with spaces, and this is a tab".into());
    }
    let no_break = |(line, text): (usize, &&str)| {
        let (before, _) = text.split_once(NO_BREAK_SPACE)?;
        let separates = before.trim().is_empty() || before.ends_with([':', '-']);
        separates.then(|| Position { line, column: before.chars().count() + 1 })
    };
    if let Some(at) = (1..).zip(lines).take(at.line).skip(at.line.saturating_sub(2)).find_map(no_break) {
        return (at, USE_A_SPACE.into());
    }
    match (error.kind(), lines.get(at.line - 1).copied().and_then(bare_placeholder)) {
        (ErrorKind::RecursionLimitExceeded, _) => (at, too_deep()),
        (ErrorKind::UnknownAnchor, _) => {
            (at, "this alias has no anchor before it in the same document".into())
        }
        (_, Some(column)) => (Position { column, ..at }, QUOTE_IT.into()),
        _ => (at, format!("this is not valid YAML: {}", error.info())),
    }
}

/// The column of a `{{` that starts a value, or stands unquoted inside brackets.
fn bare_placeholder(line: &str) -> Option<usize> {
    let (mut quote, mut in_brackets, mut starts_a_value) = (None, false, true);
    for (column, (index, letter)) in line.char_indices().enumerate() {
        match (quote, letter) {
            (Some(open), _) => quote = (letter != open).then_some(open),
            (None, '{') if line[index..].starts_with("{{") && (starts_a_value || in_brackets) => {
                return Some(column + 1);
            }
            (None, '"' | '\'') if starts_a_value => quote = Some(letter),
            (None, '{' | '[') if starts_a_value => in_brackets = true,
            (None, ' ') => {}
            (None, _) => {
                starts_a_value = (in_brackets && letter == ',')
                    || (matches!(letter, ':' | '-') && line[index + 1..].starts_with(' '));
            }
        }
    }
    None
}

fn too_deep() -> String {
    format!("this is nested deeper than the limit of {MAX_DEPTH} levels")
}

fn too_large() -> String {
    format!(
        "with its aliases written out, the project passes the limit of {MAX_VALUES} values or {MAX_TEXT_BYTES} bytes of text here"
    )
}
