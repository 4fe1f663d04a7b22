//! A record as its file. The review, the approval and the commit all hold these same bytes.

use serde_json::{Map, Value, json};

use super::Deployment;

/// Those that come first, in this order. The rest follow by name.
const LEADING_KEYS: [&str; 9] =
    ["name", "description", "source", "web", "database", "redis", "storage", "components", "packages"];

impl Deployment {
    pub fn to_text(&self) -> String {
        let fields = json!(Self { vars: Map::new(), ..self.clone() });
        let mut lines = vec!["apiVersion: mnemose/v1".into(), "kind: Deployment".into()];
        lines.extend(block(&fields));
        // Here an empty list means something, so they are written whole.
        if !self.vars.is_empty() {
            lines.push(format!("vars: {}", inline(&self.vars.clone().into())));
        }
        lines.join("\n") + "\n"
    }
}

/// Leaves out what is empty, which is every such field's default.
fn block(fields: &Value) -> Vec<String> {
    let mut fields: Vec<_> = fields.as_object().into_iter().flatten().collect();
    fields
        .sort_by_key(|(key, _)| LEADING_KEYS.iter().position(|leading| leading == key).unwrap_or(usize::MAX));
    let mut lines = Vec::new();
    for (key, value) in fields {
        // Keys are names that were checked, but YAML takes these three for other things.
        let key = if ["true", "false", "null"].contains(&key.to_lowercase().as_str()) {
            format!("{key:?}")
        } else {
            key.clone()
        };
        let below: Vec<_> = match value {
            Value::Object(_) => block(value),
            Value::Array(items) if items.iter().all(Value::is_object) => {
                items.iter().flat_map(list_item).collect()
            }
            _ => {
                lines.push(format!("{key}: {}", inline(value)));
                continue;
            }
        };
        lines.extend((!below.is_empty()).then(|| format!("{key}:")));
        lines.extend(below.iter().map(|line| format!("  {line}")));
    }
    lines
}

fn list_item(fields: &Value) -> impl Iterator<Item = String> {
    block(fields)
        .into_iter()
        .enumerate()
        .map(|(index, line)| format!("{} {line}", if index == 0 { '-' } else { ' ' }))
}

/// JSON is YAML, once what YAML does not print is escaped. So is what would hide from a reader.
fn inline(value: &Value) -> String {
    if let Value::Array(items) = value {
        return format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", "));
    }
    let escape = |letter: char| match letter {
        '\u{7f}'..='\u{9f}'
        | '\u{200b}'..='\u{200f}'
        | '\u{2028}'..='\u{202e}'
        | '\u{2060}'..='\u{2069}'
        | '\u{feff}'
        | '\u{fffe}'
        | '\u{ffff}' => {
            format!("\\u{:04x}", u32::from(letter))
        }
        _ => letter.into(),
    };
    value.to_string().chars().map(escape).collect()
}
