//! An environment's config file: names with plain values, at its top or under `config:`.

use std::path::Path;

use serde_json::Value;

use crate::{
    Position, Problem,
    folder::read_text,
    yaml::{self, Body, Budget, Entry, Node},
};

const MAX_BYTES: usize = 64 * 1024;
/// Pulumi writes these beside `config:` in a stack's file.
const PULUMIS_OWN: [&str; 3] = ["encryptedkey", "encryptionsalt", "secretsprovider"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Setting {
    pub name: String,
    pub value: Written,
    /// `FILE:LINE:COLUMN`
    pub place: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Written {
    /// Empty where the name stands alone.
    One(String),
    List(Vec<String>),
}

pub fn read(path: &Path) -> Result<Vec<Setting>, Vec<Problem>> {
    let text = read_text(path, MAX_BYTES).map_err(|problem| vec![problem])?;
    let yaml::Parsed { documents, mut errors, .. } = yaml::parse(&text, &mut Budget::default());
    let mut entries: Vec<&Entry> = Vec::new();
    for document in &documents {
        for entry in entries_of(document, &mut errors) {
            match entry.key.as_str() {
                "config" => entries.extend(entries_of(&entry.value, &mut errors)),
                key if PULUMIS_OWN.contains(&key) => {}
                _ => entries.push(entry),
            }
        }
    }
    let mut settings = Vec::new();
    for Entry { key, at, value } in entries {
        let written = match &value.body {
            Body::Broken => continue,
            Body::List(items) => items.iter().map(plain).collect::<Result<_, _>>().map(Written::List),
            _ => plain(value).map(Written::One),
        };
        match written {
            Ok(value) => {
                settings.push(Setting {
                    name: key.clone(),
                    value,
                    place: Problem::new(path, *at, "").place(),
                });
            }
            Err((at, message)) => errors.push((at, format!("{key}: {message}"))),
        }
    }
    if errors.is_empty() {
        return Ok(settings);
    }
    Err(errors.into_iter().map(|(at, message)| Problem::new(path, at, message)).collect())
}

fn entries_of<'a>(node: &'a Node, errors: &mut Vec<(Position, String)>) -> &'a [Entry] {
    if !node.is_null() && matches!(node.body, Body::Scalar { .. } | Body::List(_)) {
        errors.push((node.at, "write each setting as `name: value`".into()));
    }
    node.entries()
}

fn plain(node: &Node) -> Result<String, (Position, &'static str)> {
    match &node.body {
        Body::Scalar { is_respelt: true, .. } => {
            Err((node.at, "YAML would spell this number another way; write it plainly, or put it in quotes"))
        }
        Body::Scalar { value: Value::Null, .. } => Ok(String::new()),
        Body::Scalar { value: Value::String(text), .. } => Ok(text.clone()),
        Body::Scalar { value, .. } => Ok(value.to_string()),
        _ => Err((node.at, "this must be a plain value, or a list of them")),
    }
}
