//! The paths that a project's ansible.cfg names.

use std::path::{Component, Path, PathBuf};

use crate::{Position, folder::read_text};

pub(crate) const FILE: &str = "ansible.cfg";
const MAX_BYTES: usize = 1024 * 1024;
/// Besides these, every key that ends in `_plugins` is a path to code.
const CODE: [&str; 5] = ["collections_path", "collections_paths", "library", "module_utils", "roles_path"];

/// The section `[defaults]`.
#[derive(Default)]
pub(crate) struct Config(Vec<Setting>);

pub(crate) struct Setting {
    pub key: String,
    pub at: Position,
    value: String,
}

impl Config {
    /// Ansible itself tells of a file that cannot be read.
    pub fn of(root: &Path) -> Self {
        let text = read_text(&root.join(FILE), MAX_BYTES).unwrap_or_default();
        let (mut settings, mut in_defaults) = (Vec::<Setting>::new(), false);
        for (line, text) in (1..).zip(text.lines()) {
            let column = text.len() - text.trim_start().len() + 1;
            let text = text.replace('\t', " ");
            let text = text.split(" ;").next().unwrap_or_default().trim();
            let continued = settings.last_mut().filter(|last| in_defaults && column > last.at.column);
            if text.is_empty() || text.starts_with(['#', ';']) {
                continue;
            } else if let Some(last) = continued {
                last.value += text;
            } else if text.starts_with('[') {
                in_defaults = text.starts_with("[defaults]");
            } else if let Some((key, value)) = text.split_once(['=', ':']).filter(|_| in_defaults) {
                let at = Position { line, column };
                settings.push(Setting { key: key.trim().to_lowercase(), at, value: value.trim().into() });
            }
        }
        Self(settings)
    }

    pub fn paths(&self, key: &str) -> Vec<&str> {
        self.0.iter().filter(|setting| setting.key == key).flat_map(Setting::paths).collect()
    }

    /// Those that say where roles, modules and plugins are.
    pub fn code(&self) -> impl Iterator<Item = &Setting> {
        self.0
            .iter()
            .filter(|setting| CODE.contains(&setting.key.as_str()) || setting.key.ends_with("_plugins"))
    }
}

impl Setting {
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        let paths = self.value.split(if self.key == "inventory" { ',' } else { ':' });
        paths.map(|path| path.trim().trim_matches(['"', '\''])).filter(|path| !path.is_empty())
    }
}

/// Without `.` and `..`; `None` unless it stays within the folder that it starts from.
pub(crate) fn inside(path: impl AsRef<Path>) -> Option<PathBuf> {
    let mut inner = PathBuf::new();
    for part in path.as_ref().components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if inner.pop() => {}
            Component::Normal(name)
                if !matches!(name.as_encoded_bytes(), [b'~' | b'$', ..] | [b'{', b'{', ..]) =>
            {
                inner.push(name)
            }
            _ => return None,
        }
    }
    Some(inner)
}
