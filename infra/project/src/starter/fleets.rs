//! Finds a repository's inventories where teams keep them, and declares a fleet for each.

use std::{
    fs,
    path::{Path, PathBuf},
};

use mnemose_catalog::{Kind, ansible::check_path, fleet::Fleet};
use mnemose_repository::own::{MAX_DECLARATION_BYTES, is_yaml};

use super::{declaration, handle, is_declared, scalar};
use crate::{
    API_VERSION,
    ansible::{
        Repository, VARIABLE_FOLDERS,
        config::{Config, inside},
    },
    assemble::Findings,
    folder::read_text,
    yaml,
};

/// For an inventory whose path says nothing about it.
pub(super) const MAIN: &str = "main";
pub(super) const PRODUCTION: &str = "production";
const GENERIC: [&str; 5] = ["hosts", "inventory", "inventories", "environments", "inv"];
const LESSER: [&str; 10] =
    ["dev", "development", "preprod", "qa", "sandbox", "stage", "staging", "test", "testing", "uat"];
const ENDINGS: [&str; 6] = ["ini", "json", "py", "toml", "yaml", "yml"];

macro_rules! starters {
    ($($path:literal),*) => { [$(($path, include_str!(concat!("../../../playbooks/", $path)))),*] };
}
const OPERATIONS: [(&str, &str); 4] = starters!(
    "operations/server-facts.yaml",
    "operations/unit-status.yaml",
    "operations/unit-log.yaml",
    "operations/unit-restart.yaml"
);
const PLAYBOOKS: [(&str, &str); 5] = starters!(
    "playbooks/mnemose/server-facts.yml",
    "playbooks/mnemose/unit-status.yml",
    "playbooks/mnemose/unit-log.yml",
    "playbooks/mnemose/unit-restart.yml",
    "playbooks/mnemose/unit-active.yml"
);

pub(super) fn discover(root: &Path) -> Vec<Fleet> {
    let configured: Vec<_> = Config::of(root).paths("inventory").into_iter().filter_map(inside).collect();
    let configured: Vec<_> = configured.into_iter().filter(|path| root.join(path).exists()).collect();
    let is_apart =
        |path: &PathBuf| !configured.iter().any(|named| named.starts_with(path) || path.starts_with(named));
    let tops = children(root, Path::new("")).into_iter().filter(|path| {
        let is_file = root.join(path).is_file();
        GENERIC.contains(&stem(path).as_str()) || (is_file && names_an_environment(path))
    });
    let found = tops.flat_map(|path| split(root, path)).filter(is_apart);
    // Beside the one in use, a `hosts` file is more likely a leftover than a second fleet.
    let found = found.filter(|path| configured.is_empty() || name_of(path) != MAIN);

    let named = configured.first().map(|path| (name_of(path), Vec::new()));
    let plain =
        |path: PathBuf| path.into_os_string().into_string().ok().filter(|path| check_path(path).is_ok());
    let others = found.filter_map(|path| {
        Some((name_of(&path), sources(root, path).into_iter().map(plain).collect::<Option<_>>()?))
    });
    let mut fleets = Vec::<Fleet>::new();
    for (name, inventory) in named.into_iter().chain(others) {
        match fleets.iter_mut().find(|fleet| fleet.name == name) {
            Some(twin) if twin.inventory.is_empty() => {}
            Some(twin) => twin.inventory.extend(inventory),
            None => {
                let environment =
                    if LESSER.contains(&name.as_str()) { name.clone() } else { PRODUCTION.into() };
                fleets.push(Fleet { name, description: String::new(), inventory, environment });
            }
        }
    }
    fleets
}

/// The declarations of these fleets, and the starter operations whose names are free.
pub(super) fn files(fleets: &[Fleet], findings: &Findings) -> Vec<(String, String)> {
    let fleets = fleets.iter().map(|Fleet { name, inventory, environment, .. }| {
        let inventory = match &inventory[..] {
            [] => "# With no `inventory`, its servers are those of the one that ansible.cfg names.".into(),
            paths => format!(
                "inventory: [{}]",
                paths.iter().map(|path| scalar(path)).collect::<Vec<_>>().join(", ")
            ),
        };
        let text = format!(
            "apiVersion: {API_VERSION}\nkind: Fleet\nname: {}\n{inventory}\nenvironment: {environment}\n",
            scalar(name)
        );
        declaration(Kind::Fleet, &format!("{name}.yaml"), &text)
    });
    let operations = OPERATIONS.into_iter().filter(|(_, text)| !is_declared(findings, Kind::Operation, text));
    let operations = operations
        .map(|(path, text)| declaration(Kind::Operation, path.trim_start_matches("operations/"), text));
    fleets.chain(operations).chain(PLAYBOOKS.map(|(path, text)| (path.into(), text.into()))).collect()
}

/// Links, each with its target, that give the starter playbooks the variables beside the team's own.
pub(super) fn links(root: &Path, fleets: &[Fleet]) -> Vec<(String, String)> {
    let places = |name| [(name, "", "../.."), (name, "playbooks", "..")];
    let mut places = VARIABLE_FOLDERS.into_iter().flat_map(places).collect::<Vec<_>>();
    places.retain(|(name, home, _)| root.join(home).join(name).is_dir());
    // A link to what is not pinned would be refused.
    let Some(repository) = (!places.is_empty()).then(|| Repository::of(root).ok()).flatten() else {
        return Vec::new();
    };
    let pinned =
        |home: &Path, name: &str| repository.snapshot.path().join(home).join(name).canonicalize().ok();
    places.retain(|(name, home, _)| {
        let folder = pinned(Path::new(home), name);
        let misses =
            |fleet: &Fleet| repository.homes_of(fleet).iter().all(|home| pinned(home, name) != folder);
        folder.is_some() && fleets.iter().any(misses)
    });
    places.dedup_by_key(|(name, ..)| *name);
    places.iter().map(|(name, _, up)| (format!("playbooks/mnemose/{name}"), format!("{up}/{name}"))).collect()
}

/// One to suggest.
pub(super) fn a_playbook(root: &Path) -> Option<String> {
    let mut files: Vec<_> =
        ["", "playbooks"].into_iter().flat_map(|folder| children(root, Path::new(folder))).collect();
    files.sort_by_key(|path| stem(path) != "site");
    files.into_iter().find(|path| is_playbook(root, path))?.to_str().map(Into::into)
}

/// A folder holds one inventory for each of its folders or environments, or else is one itself.
fn split(root: &Path, path: PathBuf) -> Vec<PathBuf> {
    let inner = children(root, &path);
    let has_own_variables = inner.iter().any(|path| holds_variables(path));
    let parts: Vec<_> = inner.into_iter().filter(|part| is_inventory(root, part)).collect();
    let are_folders = !has_own_variables && parts.iter().all(|part| root.join(part).is_dir());
    if parts.is_empty() {
        Vec::from_iter(is_inventory(root, &path).then_some(path))
    } else if are_folders || parts.iter().any(|part| names_an_environment(part)) {
        parts
    } else {
        vec![path]
    }
}

/// Given a folder, Ansible before 2.19 passes over the `.ini` files in it.
fn sources(root: &Path, path: PathBuf) -> Vec<PathBuf> {
    let inner: Vec<_> = children(root, &path).into_iter().filter(|inner| is_inventory(root, inner)).collect();
    if inner.iter().any(|file| file.extension().is_some_and(|end| end == "ini")) { inner } else { vec![path] }
}

fn is_inventory(root: &Path, path: &Path) -> bool {
    if root.join(path).is_dir() {
        let is_source = |inner: &PathBuf| root.join(inner).is_file() && is_inventory(root, inner);
        return !holds_variables(path) && children(root, path).iter().any(is_source);
    }
    let has_ending = path.extension().is_none_or(|end| ENDINGS.iter().any(|ending| end == *ending));
    let is_other_yaml = || {
        let Some(top) = parse(root, path) else { return false };
        let is_group =
            |entry: &yaml::Entry| entry.value.get("hosts").or(entry.value.get("children")).is_some();
        top.get("plugin").is_none() && !top.entries().iter().any(is_group) && top.text().is_none()
    };
    has_ending && stem(path) != "readme" && !is_other_yaml()
}

pub(crate) fn is_playbook(root: &Path, path: &Path) -> bool {
    let is_play = |play: &yaml::Node| {
        play.entries().iter().any(|entry| entry.key == "hosts" || entry.key.ends_with("import_playbook"))
    };
    parse(root, path).is_some_and(|plays| plays.entries().is_empty() && plays.items().iter().any(is_play))
}

fn parse(root: &Path, path: &Path) -> Option<yaml::Node> {
    let text = is_yaml(path).then(|| read_text(&root.join(path), MAX_DECLARATION_BYTES).ok())??;
    yaml::parse_ansible(&text).ok()
}

fn holds_variables(path: &Path) -> bool {
    path.ends_with("group_vars") || path.ends_with("host_vars")
}

fn names_an_environment(path: &Path) -> bool {
    LESSER.iter().chain(&["prod", PRODUCTION]).any(|name| *name == stem(path))
}

fn name_of(path: &Path) -> String {
    let mut names = path.ancestors().map(|path| handle(&stem(path)));
    names
        .find(|name| !name.is_empty() && name != "all" && !GENERIC.contains(&name.as_str()))
        .unwrap_or(MAIN.into())
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// From `root`, sorted, and without the hidden ones.
fn children(root: &Path, folder: &Path) -> Vec<PathBuf> {
    let names =
        fs::read_dir(root.join(folder)).into_iter().flatten().flatten().map(|entry| entry.file_name());
    let mut paths: Vec<_> = names
        .filter(|name| !name.as_encoded_bytes().starts_with(b"."))
        .map(|name| folder.join(name))
        .collect();
    paths.sort();
    paths
}
