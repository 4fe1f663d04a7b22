//! Tasks, blocks and what they include.

use serde_json::Value;

use super::{Place, Scan, folder_of};
use crate::yaml::{Body, Node};

const BLOCKS: [&str; 3] = ["block", "rescue", "always"];
const TASK_INCLUDES: [&str; 3] = ["include_tasks", "import_tasks", "include"];
const ROLE_INCLUDES: [&str; 2] = ["include_role", "import_role"];
/// What Ansible takes for true, in any case.
const TRUE: [&str; 6] = ["true", "yes", "on", "y", "t", "1"];
/// These may come before the module, by which a task with no name goes.
const KEYWORDS: &str = "always any_errors_fatal args async become changed_when check_mode collections connection debugger
    delay delegate_facts delegate_to diff environment failed_when ignore_errors ignore_unreachable listen loop loop_control
    module_defaults name no_log notify poll port register remote_user rescue retries run_once tags throttle timeout until vars when";

impl Scan<'_> {
    pub(super) fn task_file(&mut self, place: &Place) {
        self.enter(place, |scan, tasks| scan.tasks(place, tasks));
    }

    pub(super) fn tasks(&mut self, place: &Place, list: &Node) {
        for task in list.items() {
            let name = name_of(task);
            self.inspect(place, task, &name, &BLOCKS);
            self.follow(place, task, &name);
            BLOCKS.into_iter().filter_map(|key| task.get(key)).for_each(|inner| self.tasks(place, inner));
        }
    }

    /// Looks at a task, block, play or role, but for the keys under which it holds others.
    pub(super) fn inspect(&mut self, place: &Place, node: &Node, name: &str, but: &[&str]) {
        let applied = node.entries().iter().filter_map(|entry| entry.value.get("apply"));
        if std::iter::once(node).chain(applied).filter_map(|node| node.get("check_mode")).any(may_be_false) {
            self.note(
                &place.file,
                node.at,
                name,
                "this acts even in check mode, since `check_mode` is set and is not true",
            );
        }
        for entry in node.entries().iter().filter(|entry| !but.contains(&entry.key.as_str())) {
            for cause in self.usage.read_entry(entry) {
                self.note(&place.file, node.at, name, cause);
            }
            self.place_passwords(&place.file, node.at);
        }
    }

    fn follow(&mut self, place: &Place, task: &Node, name: &str) {
        let given = |action, key| argument(action, key).or_else(|| task.get("args")?.get(key)?.text());
        let named = |action, key| option(action, key).or_else(|| task.get("args")?.get(key)?.text());
        if let Some(include) = action(task, &TASK_INCLUDES) {
            let (path, role) = (given(include, "file"), place.role.as_ref().unwrap_or(&place.playbook_dir));
            let mut files = self.find(place, path, &[folder_of(&place.file), role.join("tasks")]);
            if files.is_empty() {
                files = self.find(
                    place,
                    path,
                    &[role.clone(), place.playbook_dir.join("tasks"), place.playbook_dir.clone()],
                );
            }
            if files.is_empty() {
                self.lose(place, task, name, "file of tasks", path);
            }
            files.into_iter().for_each(|file| self.task_file(&Place { file, ..place.clone() }));
        } else if let Some(include) = action(task, &ROLE_INCLUDES) {
            let role = given(include, "name").or_else(|| named(include, "role"));
            let entries = ["tasks_from", "handlers_from"].map(|key| named(include, key));
            self.role(place, task, name, role, entries);
        } else if let Some(include) = action(task, &["include_vars"]) {
            self.load_variables(place, given(include, "file"));
        } else if let Some(template) = action(task, &["template"]) {
            self.load_template(place, named(template, "src"));
        } else if let Some(spelt) = task.get("action").or(task.get("local_action")) {
            let module = argument(spelt, "module").unwrap_or_default();
            let module = module.rsplit('.').next().unwrap_or_default();
            if TASK_INCLUDES.contains(&module) || ROLE_INCLUDES.contains(&module) {
                self.lose(place, task, name, "include", None);
            }
        }
    }
}

/// The arguments of whichever of these built-in modules the task calls.
pub(super) fn action<'a>(task: &'a Node, modules: &[&str]) -> Option<&'a Node> {
    let is_one = |key: &str| {
        modules.contains(&key.trim_start_matches("ansible.builtin.").trim_start_matches("ansible.legacy."))
    };
    task.entries().iter().find(|entry| is_one(&entry.key)).map(|entry| &entry.value)
}

/// The argument that may be given without its key.
pub(super) fn argument<'a>(action: &'a Node, key: &str) -> Option<&'a str> {
    option(action, key).or_else(|| {
        let text = action.text()?.trim();
        let end = text.find('=').map_or(Some(text.len()), |sign| text[..sign].rfind(' '));
        Some(if super::is_template(text) { text } else { text[..end?].trim() })
    })
}

/// From a mapping, or from `key=value` words.
fn option<'a>(action: &'a Node, key: &str) -> Option<&'a str> {
    let written =
        || action.text()?.split_whitespace().find_map(|word| word.strip_prefix(key)?.strip_prefix('='));
    action.get(key).and_then(Node::text).or_else(|| Some(written()?.trim_matches(['"', '\''])))
}

pub(super) fn may_be_false(value: &Node) -> bool {
    match &value.body {
        Body::Scalar { value: Value::Null, .. } => false,
        Body::Scalar { value: Value::String(text), .. } => {
            !TRUE.contains(&text.trim().to_lowercase().as_str())
        }
        Body::Scalar { value, .. } => !TRUE.contains(&value.to_string().as_str()),
        _ => true,
    }
}

/// A module's arguments may be secret, so a task with no name goes by the module alone.
fn name_of(task: &Node) -> String {
    let is_keyword = |key: &str| {
        key.starts_with("with_")
            || key.starts_with("become_")
            || KEYWORDS.split_whitespace().any(|keyword| keyword == key)
    };
    let module =
        || Some(format!("unnamed {}", task.entries().iter().find(|entry| !is_keyword(&entry.key))?.key));
    let name = task.get("name").and_then(Node::text).filter(|name| !name.trim().is_empty());
    name.map(Into::into).or_else(module).unwrap_or_else(|| "unnamed task".into())
}
