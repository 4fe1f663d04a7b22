//! Our entry in a tailnet's policy file. Edits are splices, so every other byte stays as it is.

use std::ops::Range;

use jsonc_parser::{
    CollectOptions, CommentCollectionStrategy, ParseOptions,
    ast::{Object, ObjectProp, Value},
    common::Ranged,
    parse_to_ast,
    tokens::{Token, TokenAndRange},
};

use crate::{Failure, Result};

pub const OWNER: &str = "autogroup:admin";
const SECTION: &str = "tagOwners";
/// Names no environment, since whichever leaves last takes the section away.
const SECTION_MARK: &str = "added by Mnemose";

pub struct Tag {
    pub name: String,
    pub mark: String,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Entry {
    pub is_ours: bool,
    pub owners: Vec<String>,
}

struct Policy<'a> {
    text: &'a str,
    root: Object<'a>,
    tokens: Vec<TokenAndRange<'a>>,
}

impl Tag {
    /// The mark is inside the member, so that it goes wherever the member is moved.
    pub fn member(&self) -> String {
        format!(r#""{}": /* {} */ ["{OWNER}"]"#, self.name, self.mark)
    }

    pub fn find(&self, text: &str) -> Result<Option<Entry>> {
        let policy = Policy::parse(text)?;
        Ok(policy.entry(&self.name).map(|member| {
            let owners = member.value.as_array().into_iter().flat_map(|list| &list.elements);
            Entry {
                is_ours: policy.is_marked(member, &self.mark),
                owners: owners
                    .filter_map(Value::as_string_lit)
                    .map(|owner| owner.value.to_string())
                    .collect(),
            }
        }))
    }

    /// The policy with our entry in it, as it should be.
    pub fn put(&self, text: &str, adopt: bool) -> Result<String> {
        match self.find(text)? {
            Some(Entry { is_ours: true, owners }) if owners == [OWNER] => return Ok(text.into()),
            Some(Entry { is_ours: false, .. }) if !adopt => return Err(self.taken()),
            _ => {}
        }
        let policy = Policy::parse(text)?;
        if let Some(member) = policy.entry(&self.name) {
            return Ok(splice(text, member.start()..member.end(), &self.member()));
        }
        match policy.section().map(|section| &section.value) {
            Some(Value::Object(section)) => Ok(policy.prepend(section, &[self.member() + ","])),
            Some(_) => Err(Failure::new(
                format!("`{SECTION}` in the tailnet's policy file is not an object"),
                "make it `{}` or remove it, then try again",
            )),
            None => {
                let section = [format!(r#""{SECTION}": /* {SECTION_MARK} */ {{"#), "},".into()];
                self.put(&policy.prepend(&policy.root, &section), adopt)
            }
        }
    }

    /// The policy without our entry.
    pub fn remove(&self, text: &str) -> Result<String> {
        let policy = Policy::parse(text)?;
        let Some(member) = policy.entry(&self.name) else { return Ok(text.into()) };
        if !policy.is_marked(member, &self.mark) {
            return Err(Failure::unmarked(super::plan::TAG, &self.name));
        }
        let mut lines: Vec<_> = policy.uses(member).map(|line| format!("line {line}")).collect();
        lines.dedup();
        if !lines.is_empty() {
            return Err(Failure::new(
                format!("the tailnet's policy file still uses {}: {}", self.name, lines.join(", ")),
                "take the tag out of those rules, then try again",
            ));
        }

        let text = policy.without(member);
        let policy = Policy::parse(&text)?;
        let spent = policy.section().filter(|section| {
            let only_braces = policy.tokens_in(section.value.start()..section.value.end()).count() == 2;
            only_braces && policy.is_marked(section, SECTION_MARK)
        });
        Ok(spent.map_or_else(|| text.clone(), |section| policy.without(section)))
    }

    pub fn taken(&self) -> Failure {
        Failure::new(
            format!("the tailnet's policy file has {}, without this environment's mark", self.name),
            format!("rename that tag, or take it over with `--adopt`, which makes {OWNER} its only owner"),
        )
    }
}

impl<'a> Policy<'a> {
    fn parse(text: &'a str) -> Result<Self> {
        let unreadable = |why: String| {
            let cause = format!("the tailnet's policy file cannot be read: {why}");
            Failure::new(cause, "check it under Access controls in Tailscale's admin console")
        };
        let collect = CollectOptions { comments: CommentCollectionStrategy::AsTokens, tokens: true };
        let parsed = parse_to_ast(text, &collect, &ParseOptions::default())
            .map_err(|error| unreadable(error.to_string()))?;
        match parsed.value {
            Some(Value::Object(root)) => Ok(Self { text, root, tokens: parsed.tokens.unwrap_or_default() }),
            _ => Err(unreadable("it is not an object".into())),
        }
    }

    /// Tailscale reads a section's name in any case.
    fn section(&self) -> Option<&ObjectProp<'a>> {
        self.root.properties.iter().find(|member| member.name.as_str().eq_ignore_ascii_case(SECTION))
    }

    fn entry(&self, tag: &str) -> Option<&ObjectProp<'a>> {
        self.section()?.value.as_object()?.properties.iter().find(|member| member.name.as_str() == tag)
    }

    fn tokens_in(&self, range: Range<usize>) -> impl Iterator<Item = &TokenAndRange<'a>> {
        self.tokens.iter().filter(move |token| range.contains(&token.start()))
    }

    fn is_marked(&self, member: &ObjectProp<'_>, mark: &str) -> bool {
        self.tokens_in(member.start()..member.value.start())
            .any(|token| matches!(token.token, Token::CommentBlock(comment) if comment.trim() == mark))
    }

    /// The lines, outside the tag's own entry, that name it alone or with ports.
    fn uses(&self, entry: &ObjectProp<'_>) -> impl Iterator<Item = usize> {
        let tag = format!("{}:", entry.name.as_str());
        self.tokens_in(0..entry.start())
            .chain(self.tokens_in(entry.end()..self.text.len()))
            .filter(move |token| matches!(&token.token, Token::String(text) if format!("{text}:").starts_with(&tag)))
            .map(|token| self.text[..token.start()].matches('\n').count() + 1)
    }

    /// Puts `lines` first in `object`, where no comma of another member has to change.
    fn prepend(&self, object: &Object<'_>, lines: &[String]) -> String {
        let inside = object.start() + 1;
        let line_end = self.line_around(inside).end;
        let opens_a_block =
            self.tokens_in(inside..line_end).all(|token| is_comment(token) && token.end() < line_end);
        if !opens_a_block {
            return splice(self.text, inside..inside, &lines.concat());
        }
        let newline = if self.text[..line_end].ends_with("\r\n") { "\r\n" } else { "\n" };
        let indent = match object.properties.first() {
            Some(first) => self.indent_at(first.start()).to_owned(),
            None => match self.indent_at(inside) {
                "" => "\t".into(),
                outer => outer.repeat(2),
            },
        };
        let lines: Vec<_> = lines.iter().map(|line| format!("{indent}{line}{newline}")).collect();
        splice(self.text, line_end..line_end, &lines.concat())
    }

    /// Takes away `member` and its comma, and its line if that holds nothing else.
    fn without(&self, member: &ObjectProp<'_>) -> String {
        let next = self.tokens_in(member.end()..self.text.len()).find(|token| !is_comment(token));
        let end = next.filter(|next| next.token == Token::Comma).map_or(member.end(), Ranged::end);
        let between = &self.text[member.end()..end];
        let comments = between.strip_suffix(',').unwrap_or(between);
        let lines = self.line_around(member.start()).start..self.line_around(end).end;
        let rest = [&self.text[lines.start..member.start()], comments, &self.text[end..lines.end]].concat();
        splice(self.text, lines, if rest.trim().is_empty() { "" } else { &rest })
    }

    /// With its line break.
    fn line_around(&self, at: usize) -> Range<usize> {
        let start = self.text[..at].rfind('\n').map_or(0, |before| before + 1);
        start..self.text[at..].find('\n').map_or(self.text.len(), |after| at + after + 1)
    }

    fn indent_at(&self, at: usize) -> &str {
        let line = &self.text[self.line_around(at)];
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }
}

fn is_comment(token: &TokenAndRange<'_>) -> bool {
    matches!(token.token, Token::CommentLine(_) | Token::CommentBlock(_))
}

fn splice(text: &str, range: Range<usize>, with: &str) -> String {
    [&text[..range.start], with, &text[range.end..]].concat()
}

#[cfg(test)]
mod tests;
