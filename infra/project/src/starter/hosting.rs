//! Lays out hosting: its operations and playbooks, a Hosting that is off, and a template.

use std::{collections::BTreeMap, path::Path};

use mnemose_catalog::{Catalog, Kind, fleet::Fleet, fleet::Server, hosting::Hosting};
use serde_json::json;

use super::{Error, add_all, declaration, is_declared, refused, scalar};
use crate::{ansible::Survey, assemble::Findings, declarations, folder_of};

const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/hosting.rs"));
const SETTINGS: &str = "hosting/hosting.yaml";
const TEMPLATE: &str = "deployment-templates/web.yaml";
/// The starter's repository, which stays in a project that names none.
const SAMPLE: (&str, &str) = ("app", "https://git.example.com/team/app.git");
const DATABASE_WORDS: [&str; 7] =
    ["db", "dbservers", "database", "databases", "pg", "postgres", "postgresql"];

pub struct HostingLayout {
    /// From the project's folder, as are the other files.
    pub added: Vec<String>,
    /// The Hosting's file.
    pub settings: String,
    /// The template's file, if it is new.
    pub template: Option<&'static str>,
    pub is_enabled: bool,
    pub lacks_a_repository: bool,
    /// The one that the template gives the application.
    pub server: String,
}

/// `repositories` are names with their URLs, and the template takes the first. What the project declares
/// already stays as it is.
pub fn add_hosting(root: &Path, repositories: &[(&str, &str)]) -> Result<HostingLayout, Error> {
    check(repositories)?;
    let findings =
        if root.exists() { declarations(root).map_err(Error::Problems)? } else { Findings::default() };
    if !findings.problems.is_empty() {
        return Err(Error::Problems(findings.problems));
    }
    let own = findings.whole::<Hosting>(Kind::Hosting).into_iter().next();
    let (settings, repositories) = match &own {
        Some((declared, hosting)) => {
            let file = declared.file.strip_prefix(root).unwrap_or(&declared.file).display().to_string();
            let repositories = repositories_of(hosting, &file, repositories)?;
            (file, repositories)
        }
        None if root.join(SETTINGS).exists() => {
            return Err(refused(
                format!("{SETTINGS} is there, and is no Hosting"),
                "rename it, and run this again",
            ));
        }
        None if repositories.is_empty() => (SETTINGS.into(), vec![SAMPLE]),
        None => (SETTINGS.into(), repositories.to_vec()),
    };
    let [web, database] = first_servers(root, &findings)?;

    let fit = |&(path, text): &(&str, &str)| {
        let text = match path {
            SETTINGS if own.is_some() => return None,
            SETTINGS => text.replace(&entry(&SAMPLE), &repositories.iter().map(entry).collect::<String>()),
            TEMPLATE => text
                .replace("repository: app", &format!("repository: {}", scalar(repositories.first()?.0)))
                .replace("WEB_SERVER", &scalar(&web))
                .replace("DATABASE_SERVER", &scalar(&database)),
            _ => text.to_owned(),
        };
        let in_folder = |kind| Some((kind, path.strip_prefix(folder_of(kind))?.strip_prefix('/')?));
        match Kind::ALL.into_iter().find_map(in_folder) {
            Some((kind, _)) if is_declared(&findings, kind, &text) => None,
            Some((kind, file)) => Some(declaration(kind, file, &text)),
            None => Some((path.to_owned(), text)),
        }
    };
    let added = add_all(root, FILES.iter().filter_map(fit).collect())?;
    Ok(HostingLayout {
        template: added.iter().any(|file| file == TEMPLATE).then_some(TEMPLATE),
        is_enabled: own.as_ref().is_some_and(|(_, hosting)| hosting.enabled),
        lacks_a_repository: repositories.iter().all(|(_, url)| *url == SAMPLE.1),
        server: web,
        settings,
        added,
    })
}

fn entry((name, url): &(&str, &str)) -> String {
    let is_plain = url.starts_with(char::is_alphabetic)
        && url.contains('/')
        && url.ends_with(char::is_alphanumeric)
        && url.chars().all(|letter| letter.is_ascii_alphanumeric() || ":/@._-".contains(letter));
    format!("  {}: {}\n", scalar(name), if is_plain { (*url).to_owned() } else { scalar(url) })
}

/// No message repeats a URL, which may hold a password.
fn check(repositories: &[(&str, &str)]) -> Result<(), Error> {
    let by_name = BTreeMap::from_iter(repositories.iter().copied());
    let hosting = serde_json::from_value(json!({ "name": "main", "repositories": by_name }));
    let faults = Catalog { hosting: hosting.into_iter().collect(), ..Catalog::default() }.check();
    let twice =
        (by_name.len() < repositories.len()).then(|| "two repositories have the same name".to_owned());
    match faults.first().map(ToString::to_string).or(twice) {
        Some(cause) => Err(refused(cause, format!("write it like --repository {}={}", SAMPLE.0, SAMPLE.1))),
        None => Ok(()),
    }
}

/// Those that are `wanted` come first.
fn repositories_of<'a>(
    hosting: &'a Hosting,
    file: &str,
    wanted: &[(&'a str, &'a str)],
) -> Result<Vec<(&'a str, &'a str)>, Error> {
    let declared: Vec<_> =
        hosting.repositories.iter().map(|(name, url)| (name.as_str(), url.as_str())).collect();
    match wanted.iter().find(|repository| !declared.contains(repository)) {
        Some((name, _)) => Err(refused(
            "the project has a Hosting already, which Mnemose does not rewrite",
            format!("put {name} under `repositories` in {file}"),
        )),
        None => Ok([wanted, &declared].concat()),
    }
}

/// One for the application and one for its database, from one fleet and environment. They may be the same.
fn first_servers(root: &Path, findings: &Findings) -> Result<[String; 2], Error> {
    let Survey { servers, problems, .. } = Survey::of(root, findings);
    let mut servers = servers.ok_or(Error::Problems(problems))?;
    let fleets: Vec<Fleet> = findings.whole(Kind::Fleet).into_iter().map(|(_, fleet)| fleet).collect();
    // That would be the executor's own machine.
    let is_local = |server: &Server| ["localhost", "127.0.0.1"].contains(&server.name.as_str());
    servers.sort_by_key(|server| (is_local(server), is_for_databases(server)));
    let web = servers.first().ok_or_else(|| {
        refused(
            "the project has no server to host anything on",
            "run `mnemose add server NAME --address ADDRESS` first, or `mnemose init` in an Ansible repository",
        )
    })?;
    let is_beside = |server: &&Server| {
        server.fleet == web.fleet
            && server.environment(&fleets) == web.environment(&fleets)
            && !is_local(server)
    };
    let database = servers[1..].iter().filter(is_beside).min_by_key(|server| !is_for_databases(server));
    Ok([web, database.unwrap_or(web)].map(|server| server.name.clone()))
}

fn is_for_databases(server: &Server) -> bool {
    let names = server.groups.iter().chain([&server.name]);
    names
        .flat_map(|name| name.split(|letter: char| !letter.is_alphabetic()))
        .any(|word| DATABASE_WORDS.contains(&word))
}
