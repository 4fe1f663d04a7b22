//! Everything in the account, less what differs between two runs that did the same: times and secrets.

use std::collections::BTreeSet;

use mnemose_domain::system::INITIALIZED_AT_KEY;
use mnemose_installer::blueprint::KEY_ID_VARIABLE;
use serde_json::{Map, Value, json};

use super::Cloud;
use super::collections::each;

impl Cloud {
    pub fn outline(&self) -> BTreeSet<String> {
        let mut lines = BTreeSet::new();
        for (collection, items) in &self.items {
            lines.extend(items.values().map(|item| format!("{collection:?} {item}")));
        }
        for (name, worker) in &self.workers {
            let version = worker.serving();
            let triggers = (&worker.crons, worker.workers_dev, worker.preview_urls);
            lines.insert(format!(
                "Worker {name} {:?} {:?} {triggers:?}",
                version.code,
                version.secrets.keys()
            ));
            let bindings = version.bindings.iter().filter(|binding| binding["name"] != KEY_ID_VARIABLE);
            lines.extend(bindings.map(|binding| format!("Worker {name} binds {binding}")));
        }
        for name in self.databases.keys() {
            let schema = self.column(name, "SELECT type || ' ' || name FROM sqlite_master");
            for entry in schema.iter().filter(|entry| !entry.contains("sqlite_")) {
                let count = |table| self.column(name, &format!("SELECT count(*) || ' rows' FROM {table}"));
                lines.insert(format!("{name} has {entry} {:?}", entry.strip_prefix("table ").map(count)));
            }
        }
        for (name, values) in &self.values {
            lines.extend(values.iter().map(|(key, value)| match key.as_str() {
                INITIALIZED_AT_KEY => format!("{name} has {key}"),
                _ => format!("{name} has {key} = {}", String::from_utf8_lossy(value)),
            }));
        }
        for (name, objects) in &self.objects {
            if name.starts_with("mnemose-state-") {
                // Only the newest generation counts, and the next write deletes any other.
                let fields = objects.values().last().into_iter().flat_map(|newest| state(&newest.bytes));
                lines.extend(fields.map(|(field, value)| format!("{name} says {field} = {value}")));
            } else {
                let describe = |key, bytes, headers| format!("{name} has {key} = {bytes} {headers:?}");
                lines.extend(
                    objects
                        .iter()
                        .map(|(key, it)| describe(key, String::from_utf8_lossy(&it.bytes), &it.headers)),
                );
            }
        }
        lines
    }
}

fn state(document: &[u8]) -> Map<String, Value> {
    let mut state: Map<String, Value> = serde_json::from_slice(document).unwrap();
    state["secrets"] = json!(state["secrets"].is_string());
    state["lock"] = json!(state["lock"].is_object());
    state["verified"] = each(&state["verified"]).map(|release| release["version"].clone()).collect();
    state
}
