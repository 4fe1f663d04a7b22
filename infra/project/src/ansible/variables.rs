//! Which `group_vars` and `host_vars` are read with an inventory, and which only with a playbook.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use mnemose_catalog::fleet::Fleet;
use mnemose_repository::own::MAX_DECLARATION_BYTES;
use walkdir::WalkDir;

use super::{Repository, config::inside, repository::VARIABLE_FOLDERS};
use crate::{Problem, folder::read_text, starter::is_playbook, yaml};

impl Repository {
    /// The folders in which Ansible looks for this fleet's `group_vars` and `host_vars`.
    pub fn homes_of(&self, fleet: &Fleet) -> Vec<PathBuf> {
        let sources = match &fleet.inventory[..] {
            [] => self.config.paths("inventory"),
            named => named.iter().map(String::as_str).collect(),
        };
        let home = |source: PathBuf| match self.snapshot.path().join(&source).is_dir() {
            true => Some(source),
            false => source.parent().map(Into::into),
        };
        sources.into_iter().filter_map(inside).filter_map(home).collect()
    }

    /// A `mnemose` variable beside a playbook, which no fleet's servers would get.
    pub fn stray_variables<'a>(&self, fleets: impl Iterator<Item = &'a Fleet>) -> Vec<Problem> {
        let top = self.snapshot.path();
        // `ansible-inventory` also reads those of the folder that it runs in.
        let homes = fleets.flat_map(|fleet| self.homes_of(fleet)).chain([PathBuf::new()]);
        let folders = homes.flat_map(|home| VARIABLE_FOLDERS.map(|name| top.join(&home).join(name)));
        let files = folders.flat_map(|folder| WalkDir::new(folder).follow_links(true)).flatten();
        let read: BTreeSet<_> = files.filter_map(|file| file.path().canonicalize().ok()).collect();
        let problem = |file: &Path| {
            let folder =
                file.ancestors().find(|path| VARIABLE_FOLDERS.iter().any(|name| path.ends_with(name)))?;
            let copy = top.join(file).canonicalize().ok().filter(|copy| !read.contains(copy))?;
            let variables = yaml::parse_ansible(&read_text(&copy, MAX_DECLARATION_BYTES).ok()?).ok()?;
            let at = variables.entries().iter().find(|entry| entry.key == "mnemose")?.at;
            let home = folder.parent()?;
            let message = format!(
                "the `mnemose` variable is read with the inventory, and has no effect beside a playbook; move it to the {} beside the fleet's inventory",
                folder.file_name()?.display()
            );
            let has_playbook = home.ends_with("playbooks")
                || self.snapshot.files().any(|other| other.parent() == Some(home) && is_playbook(top, other));
            has_playbook.then(|| Problem::new(&self.root.join(file), at, message))
        };
        self.snapshot.files().filter_map(problem).collect()
    }
}
