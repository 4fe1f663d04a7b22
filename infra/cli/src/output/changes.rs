//! How a project differs from the applied catalog, field by field.

use std::collections::{BTreeMap, BTreeSet};

use console::style;
use mnemose_catalog::diff::Change;
use serde_json::Value;

use super::{count, inert};

pub fn render(changes: &[Change]) -> String {
    if changes.is_empty() {
        return "The catalog is up to date.".into();
    }
    let mut lines: Vec<_> = changes.iter().flat_map(lines_of).collect();
    let loosening = changes.iter().filter(|change| change.loosens).count();
    lines.push(format!("\n{}, of which {loosening} may loosen the rules.", count(changes.len(), "change")));
    // A long difference scrolls away, so the warnings come last.
    for Change { kind, name, warnings, .. } in changes {
        let label = style("warning:").yellow().bold();
        lines.extend(
            warnings.iter().map(|text| format!("{label} {}", one_line(&format!("{kind} {name}: {text}")))),
        );
    }
    lines.join("\n")
}

fn lines_of(Change { kind, name, before, after, loosens, .. }: &Change) -> Vec<String> {
    let sign = match (before, after) {
        (None, _) => style("+ add   ").green(),
        (_, None) => style("- remove").red(),
        _ => style("~ change").yellow(),
    };
    let mark = if *loosens && before.is_some() { " (may loosen the rules)" } else { "" };
    let mut lines = vec![format!("  {sign} {kind} {}{mark}", one_line(name))];
    if after.is_none() {
        return lines;
    }
    let (old, new) = (fields(before.as_ref()), fields(after.as_ref()));
    for keys in old.keys().chain(new.keys()).filter(|keys| **keys != ["name"]).collect::<BTreeSet<_>>() {
        let values = match (old.get(keys), new.get(keys)) {
            (Some(old), Some(new)) if old != new => format!("{old} → {new}"),
            (Some(old), None) => format!("{old} → (removed)"),
            (None, Some(new)) if before.is_some() => format!("(none) → {new}"),
            (None, Some(new)) => new.to_string(),
            _ => continue,
        };
        lines.push(format!("      {}", one_line(&format!("{}: {values}", keys.join(".")))));
    }
    lines
}

/// Each value by the keys that lead to it. A list of plain values counts as one.
fn fields(resource: Option<&Value>) -> BTreeMap<Vec<String>, &Value> {
    let mut fields = BTreeMap::new();
    let mut pending: Vec<_> = resource.map(|resource| (Vec::new(), resource)).into_iter().collect();
    while let Some((keys, value)) = pending.pop() {
        let below = |key: String| keys.iter().cloned().chain([key]).collect::<Vec<_>>();
        match value {
            Value::Object(members) if !members.is_empty() => {
                pending.extend(members.iter().map(|(key, member)| (below(key.clone()), member)));
            }
            Value::Array(items) if items.iter().any(Value::is_object) => {
                pending
                    .extend(items.iter().enumerate().map(|(index, item)| (below(index.to_string()), item)));
            }
            _ => drop(fields.insert(keys, value)),
        }
    }
    fields
}

fn one_line(text: &str) -> String {
    inert(text).replace('\n', "\\n")
}
