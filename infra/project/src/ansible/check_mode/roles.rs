//! Finds a role where Ansible would, and goes through it.

use std::path::{Path, PathBuf};

use super::{Place, Scan, folder_of, is_template};
use crate::yaml::Node;

const ENDINGS: [&str; 4] = [".yml", ".yaml", ".json", ""];

impl Scan<'_> {
    /// One of a play's `roles`, or of a role's `dependencies`.
    pub(super) fn listed_role(&mut self, place: &Place, entry: &Node) {
        let role = entry.get("role").or(entry.get("name")).unwrap_or(entry).text();
        let name = format!("role {}", role.unwrap_or_default());
        self.inspect(place, entry, &name, &[]);
        self.role(place, entry, &name, role, [None, None]);
    }

    /// `entries` are the files that stand in for `main` among its tasks and its handlers.
    pub(super) fn role(
        &mut self,
        from: &Place,
        node: &Node,
        name: &str,
        role: Option<&str>,
        entries: [Option<&str>; 2],
    ) {
        let Some(home) = role.and_then(|role| self.home_of(from, role)) else {
            return self.lose(from, node, name, "role", role);
        };
        let place = |file| Place { file, playbook_dir: from.playbook_dir.clone(), role: Some(home.clone()) };
        for (folder, entry) in ["tasks", "handlers"].into_iter().zip(entries) {
            let files = self.entry(&place(home.clone()), &home.join(folder), entry.unwrap_or("main"));
            if files.is_empty() && entry.is_some() {
                self.lose(from, node, name, "role's file", entry);
            }
            files.into_iter().for_each(|file| self.task_file(&place(file)));
        }
        for meta in self.entry(&place(home.clone()), &home.join("meta"), "main").into_iter().map(place) {
            self.enter(&meta, |scan, facts| {
                let dependencies = facts.get("dependencies").map(Node::items).unwrap_or_default();
                dependencies.iter().for_each(|dependency| scan.listed_role(&meta, dependency));
            });
        }
        for folder in ["defaults", "vars"] {
            self.usage.variable_files.extend(self.files_under(&home.join(folder)));
        }
        self.usage.templates.extend(self.files_under(&home.join("templates")));
    }

    fn entry(&self, place: &Place, folder: &Path, name: &str) -> Vec<PathBuf> {
        let named = |ending| self.find(place, Some(&format!("{name}{ending}")), &[folder.into()]);
        let files: Vec<_> = ENDINGS.into_iter().flat_map(named).collect();
        if files.is_empty() { self.files_under(&folder.join(name)) } else { files }
    }

    fn home_of(&self, from: &Place, role: &str) -> Option<PathBuf> {
        if role.is_empty() || is_template(role) {
            return None;
        }
        let configured = |key| self.repository.config.paths(key).into_iter().map(PathBuf::from);
        let mut homes = Vec::new();
        if let [space, collection, role] = role.split('.').collect::<Vec<_>>()[..] {
            let inner =
                Path::new("ansible_collections").join(space).join(collection).join("roles").join(role);
            let stores = configured("collections_path").chain(configured("collections_paths"));
            homes.extend(
                [from.playbook_dir.join("collections")]
                    .into_iter()
                    .chain(stores)
                    .map(|store| store.join(&inner)),
            );
        }
        let folders = [from.playbook_dir.join("roles")].into_iter().chain(configured("roles_path"));
        let folders = folders
            .chain(from.role.as_deref().map(folder_of))
            .chain([from.playbook_dir.clone(), PathBuf::new()]);
        homes.extend(folders.map(|folder| folder.join(role)));
        homes
            .into_iter()
            .filter_map(|home| self.existing(home))
            .find(|home| self.repository.snapshot.path().join(home).is_dir())
    }
}
