//! Builds trees from the parser's events. An alias is paid for before it is copied.

use std::collections::{BTreeMap, BTreeSet};

use granit_parser::{Event, Marker, Parser, ScanError, StrInput, Tag};

use super::{
    Body, Budget, Dialect, Entry, MAX_ANSIBLE_DEPTH, MAX_DEPTH, MAX_KEY_BYTES, NO_BREAK_SPACE, Node, Parsed,
    QUOTE_IT, USE_A_SPACE, scalar,
};
use crate::Position;

pub(super) enum Stop {
    Syntax(Box<ScanError>),
    TooDeep,
    TooLarge,
}

type Outcome<T> = Result<T, (Position, Stop)>;

pub(super) struct Composer<'a> {
    parser: Parser<'a, StrInput<'a>>,
    /// The lines of the file that come before the parser's text.
    skipped: usize,
    dialect: Dialect,
    anchors: BTreeMap<usize, (Node, Budget)>,
    budget: &'a mut Budget,
    parsed: &'a mut Parsed,
}

impl<'a> Composer<'a> {
    pub fn new(
        text: &'a str,
        skipped: usize,
        dialect: Dialect,
        budget: &'a mut Budget,
        parsed: &'a mut Parsed,
    ) -> Self {
        Self {
            parser: Parser::new_from_str(text),
            skipped,
            dialect,
            anchors: BTreeMap::new(),
            budget,
            parsed,
        }
    }

    fn max_depth(&self) -> usize {
        if self.dialect == Dialect::Ours { MAX_DEPTH } else { MAX_ANSIBLE_DEPTH }
    }

    pub fn read_documents(mut self) -> Outcome<()> {
        let mut root = None;
        while let Some((event, at)) = self.next()? {
            match event {
                Event::DocumentEnd { .. } => self.parsed.documents.extend(root.take()),
                event if event.is_node() => root = Some(self.node(event, at, 0)?),
                _ => {}
            }
        }
        Ok(())
    }

    fn next(&mut self) -> Outcome<Option<(Event<'a>, Position)>> {
        let skipped = self.skipped;
        let position =
            |mark: &Marker| Position { line: skipped + mark.line().max(1), column: mark.col() + 1 };
        match self.parser.next().transpose() {
            Ok(next) => Ok(next.map(|(event, span)| (event, position(&span.start)))),
            Err(error) => Err((position(error.marker()), Stop::Syntax(Box::new(error)))),
        }
    }

    /// The start of a collection's next member; `None` at its end.
    fn member(&mut self) -> Outcome<Option<(Event<'a>, Position)>> {
        Ok(self.next()?.filter(|(event, _)| event.is_node()))
    }

    fn node(&mut self, event: Event<'a>, at: Position, depth: usize) -> Outcome<Node> {
        if depth > self.max_depth() {
            return Err((at, Stop::TooDeep));
        }
        let before = *self.budget;
        self.spend(at, Budget { values: 1, bytes: event.scalar().map_or(0, |(text, _)| text.len()) })?;
        let tag = event.tag().map(Tag::core_suffix);
        let mut body = match &event {
            Event::Scalar { value, style, .. }
                if tag == Some(Some("str")) || !(style.is_plain() || tag.is_some()) =>
            {
                Body::Scalar { value: value.to_string().into(), is_respelt: false }
            }
            Event::Scalar { style, .. } if style.is_omitted() => scalar::resolve(""),
            Event::Scalar { value, .. } => scalar::resolve(value),
            Event::Alias { anchor_id, .. } => self.alias(*anchor_id, at, depth)?,
            Event::SequenceStart { .. } => self.list(depth + 1)?,
            _ => self.map(at, depth + 1)?,
        };
        if tag == Some(None) && self.dialect == Dialect::Ours {
            body = self.broken(at, "Mnemose knows no YAML tags; quote a value that starts with `!`");
        }
        let node = Node { at, body };
        if let Some(anchor) = event.anchor_id() {
            let (values, bytes) = (self.budget.values - before.values, self.budget.bytes - before.bytes);
            self.anchors.insert(anchor, (node.clone(), Budget { values, bytes }));
        }
        Ok(node)
    }

    fn alias(&mut self, anchor: usize, at: Position, depth: usize) -> Outcome<Body> {
        let Some(&(_, cost)) = self.anchors.get(&anchor) else {
            return Ok(self.broken(at, "this alias is inside its own anchor"));
        };
        self.spend(at, cost)?;
        let body = &self.anchors[&anchor].0.body;
        if depth + height(body) > self.max_depth() { Err((at, Stop::TooDeep)) } else { Ok(body.clone()) }
    }

    fn list(&mut self, depth: usize) -> Outcome<Body> {
        let mut items = Vec::new();
        while let Some((event, at)) = self.member()? {
            items.push(self.node(event, at, depth)?);
        }
        Ok(Body::List(items))
    }

    fn map(&mut self, start: Position, depth: usize) -> Outcome<Body> {
        let (mut entries, mut merged, mut is_broken) = (Vec::new(), Vec::new(), false);
        let mut lines = BTreeMap::new();
        while let Some((event, at)) = self.member()? {
            // A key is its text, so `404` and `true` are keys like any other.
            let written = event.scalar().map(|(text, style)| (text.to_owned(), style.is_plain()));
            let key = self.node(event, at, depth)?;
            let Some((event, value_at)) = self.member()? else { break };
            let value = self.node(event, value_at, depth)?;
            let Some((key, is_plain)) = written.or_else(|| Some((key.text()?.to_owned(), false))) else {
                let is_placeholder = at == Position { column: start.column + 1, ..start };
                let (at, message) =
                    if is_placeholder { (start, QUOTE_IT) } else { (at, "a key must be text") };
                self.broken(at, message);
                is_broken = true;
                continue;
            };
            if self.dialect == Dialect::Ansible && key != "<<" {
                if lines.insert(key.clone(), at.line).is_some() {
                    entries.retain(|entry: &Entry| entry.key != key);
                }
                entries.push(Entry { key, at, value });
            } else if is_plain && key.starts_with(NO_BREAK_SPACE) {
                self.broken(at, USE_A_SPACE);
                is_broken = true;
            } else if key.len() > MAX_KEY_BYTES {
                self.broken(at, &format!("this key is longer than the limit of {MAX_KEY_BYTES} bytes"));
            } else if let Some(line) = lines.get(&key) {
                self.broken(at, &format!("the key `{key}` is given twice; it is also on line {line}"));
            } else if key == "<<" && is_plain {
                lines.insert(key, at.line);
                is_broken |= !self.merge(value, &mut merged);
            } else {
                lines.insert(key.clone(), at.line);
                entries.push(Entry { key, at, value });
            }
        }
        // Its own keys win, and then the earliest that is merged.
        let mut taken: BTreeSet<_> = lines.into_keys().collect();
        entries.extend(merged.into_iter().filter(|entry| taken.insert(entry.key.clone())));
        Ok(if is_broken { Body::Broken } else { Body::Map(entries) })
    }

    /// Tells whether all of `source` could be merged.
    fn merge(&mut self, source: Node, merged: &mut Vec<Entry>) -> bool {
        match source.body {
            Body::Map(entries) => merged.extend(entries),
            Body::List(sources) => return sources.into_iter().all(|source| self.merge(source, merged)),
            Body::Broken => return false,
            Body::Scalar { .. } => {
                self.broken(source.at, "`<<` takes a mapping, such as `*name`, or a list of them");
                return false;
            }
        }
        true
    }

    fn spend(&mut self, at: Position, cost: Budget) -> Outcome<()> {
        self.budget.values += cost.values;
        self.budget.bytes += cost.bytes;
        if self.budget.is_spent() { Err((at, Stop::TooLarge)) } else { Ok(()) }
    }

    fn broken(&mut self, at: Position, message: &str) -> Body {
        self.parsed.errors.push((at, message.into()));
        Body::Broken
    }
}

fn height(body: &Body) -> usize {
    let above = |node: &Node| height(&node.body) + 1;
    match body {
        Body::List(items) => items.iter().map(above).max().unwrap_or(0),
        Body::Map(entries) => entries.iter().map(|entry| above(&entry.value)).max().unwrap_or(0),
        Body::Scalar { .. } | Body::Broken => 0,
    }
}
