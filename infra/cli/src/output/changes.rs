//! How a project differs from the applied catalog, field by field.

use std::collections::{BTreeMap, BTreeSet};

use console::style;
use mnemose_catalog::{Kind, diff::Change};
use serde_json::Value;

use super::{count, one_line, some_of};

pub fn render(changes: &[Change]) -> String {
    if changes.is_empty() {
        return "The catalog is up to date.".into();
    }
    // A whole inventory arrives at once, so servers that come or go share a line.
    let comes_or_goes =
        |change: &&Change| change.kind == Kind::Server && change.before.is_some() != change.after.is_some();
    let (moved, others): (Vec<_>, Vec<_>) = changes.iter().partition(comes_or_goes);
    let mut lines: Vec<_> = others.into_iter().flat_map(lines_of).collect();
    for (sign, comes) in [(style("+ add   ").green(), true), (style("- remove").red(), false)] {
        let names: Vec<_> = moved
            .iter()
            .filter(|change| change.after.is_some() == comes)
            .map(|change| &change.name)
            .collect();
        if !names.is_empty() {
            lines.push(format!("  {sign} {}: {}", count(names.len(), "server"), one_line(&some_of(&names))));
        }
    }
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
    if *kind == Kind::Repository {
        let pins: Vec<_> = before.iter().chain(after).map(pin).collect();
        lines.push(format!("      {}", one_line(&pins.join(" → "))));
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

fn pin(pin: &Value) -> String {
    let commit = pin["commit"].as_str().map(|commit| format!(" of commit {commit:.12}")).unwrap_or_default();
    let folder = pin["folder"].as_str().map(|folder| format!(" in {folder}/")).unwrap_or_default();
    format!("digest {:.12}{commit}{folder}", pin["digest"].as_str().unwrap_or_default())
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
