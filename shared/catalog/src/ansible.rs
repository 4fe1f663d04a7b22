//! Operations that an executor runs. The doc comments here are the descriptions in the published schemas.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// In place of a playbook, verifies by a second run in check mode.
pub const UNCHANGED: &str = "unchanged";

/// Ansible's own variables that do not start with `ansible_`. An extra variable would override them.
const MAGIC_VARIABLES: [&str; 22] = [
    "discovered_interpreter_python",
    "environment",
    "group_names",
    "groups",
    "hostvars",
    "inventory_dir",
    "inventory_file",
    "inventory_hostname",
    "inventory_hostname_short",
    "item",
    "lookup",
    "now",
    "omit",
    "play_hosts",
    "playbook_dir",
    "q",
    "query",
    "role_name",
    "role_names",
    "role_path",
    "undef",
    "vars",
];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Ansible {
    /// The playbook, from the project's folder. A read runs it in check mode.
    pub playbook: String,
    /// A playbook that fails unless the run worked, or `unchanged` for a second run in check mode that
    /// must find nothing to change. Only a read leaves it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verify: Option<String>,
    /// A playbook that undoes a run whose verification failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rollback: Option<String>,
    /// Runs only those tasks of `playbook` that have one of these tags.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// Variables that are the same for every request. Like the input, they are never templates.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub vars: Map<String, Value>,
    /// For each variable, the name of the secret that `mnemose secret set` sealed to the executors.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub secrets: BTreeMap<String, String>,
    /// Files of variables that sops has encrypted, which the executor decrypts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sops: Vec<String>,
    /// The tasks that act even in check mode, and so with no approval, as `mnemose validate` names them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub acts_in_check_mode: Vec<String>,
    /// For a read: keeps each server's latest result, for `mnemose servers` and the console.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keep: bool,
}

impl Ansible {
    /// `None` if a second run in check mode verifies it, or nothing does.
    pub fn verify_playbook(&self) -> Option<&str> {
        self.verify.as_deref().filter(|verify| *verify != UNCHANGED)
    }
}

/// Whether an extra variable may have this name.
pub fn check_variable(name: &str) -> Result<(), String> {
    let is_word = name.starts_with(|letter: char| letter.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    if !is_word {
        Err("a variable's name starts with a letter, and holds only letters, digits and `_`".into())
    } else if name.starts_with("ansible_") || MAGIC_VARIABLES.contains(&name) {
        Err(format!("{name} is Ansible's own variable, and cannot be set"))
    } else if name == "mnemose" || name.starts_with("mnemose_") {
        Err(format!("{name} is Mnemose's own variable, and cannot be set"))
    } else {
        Ok(())
    }
}

/// Ansible can be told that a string is no template, but not that a key is none, and it takes some
/// keys for orders.
pub fn check_keys(value: &Value) -> Result<(), String> {
    match value {
        Value::Array(items) => items.iter().try_for_each(check_keys),
        Value::Object(fields) => fields.iter().try_for_each(|(key, field)| {
            if key.starts_with("__ansible") || ["{{", "{%", "{#"].iter().any(|mark| key.contains(mark)) {
                return Err(format!("Ansible would not take the key {key:?} as text"));
            }
            check_keys(field)
        }),
        _ => Ok(()),
    }
}

/// Whether `path` names something within the project, and cannot be taken for a flag or a list.
pub fn check_path(path: &str) -> Result<(), &'static str> {
    if path.is_empty() || path.starts_with(['/', '~']) || path.split('/').any(|part| part == "..") {
        Err("a path starts from the project's folder, and stays within it")
    } else if path.starts_with('-')
        || path.contains(|letter: char| letter.is_control() || "\\,$".contains(letter))
    {
        Err("a path does not start with `-`, and holds no `\\`, `,`, `$` or control character")
    } else {
        Ok(())
    }
}

/// Whether `name` stands only for itself as a server, a group or a tag on Ansible's command line.
pub fn is_plain_name(name: &str) -> bool {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    name.starts_with(is_plain) && name.chars().all(|letter| is_plain(letter) || ".-".contains(letter))
}
