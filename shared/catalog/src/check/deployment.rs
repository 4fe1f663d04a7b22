//! Checks a deployment's record. Its names go into paths, units, SQL and nginx's settings, so each has
//! a narrow form.

use std::{cell::RefCell, collections::BTreeSet};

use mnemose_domain::{cloud::is_label, text};
use serde_json::json;
use url::Url;

use super::{Spot, calls, check_value, secrets};
use crate::{
    Catalog, Kind,
    ansible::{check_keys, check_path},
    hosting::record::{Component, Deployment, Source},
    plan::offer,
};

/// With `app-` before it, it names a Linux user.
const MAX_NAME_BYTES: usize = 28;
const MAX_SERVERS: usize = 20;
const MAX_COMPONENTS: usize = 20;
const MAX_SECRETS: usize = 50;
/// A record is the input of the command that declares it.
const MAX_BYTES: usize = 12 * 1024;
const GIVEN_VARIABLES: [&str; 6] = ["DATABASE_URL", "HOST", "PORT", "REDIS_URL", "RELEASE", "STORAGE_DIR"];
const SYSTEM_DATABASES: [&str; 5] = ["postgres", "public", "root", "template0", "template1"];
const POSTGRESQL_PORT: u16 = 5432;
const IN_THE_CLEAR: &str =
    "this looks like a secret's value; seal it with `mnemose secret set`, and name it under `secrets`";
const FAULTS_SHOWN: usize = 3;

impl Catalog {
    /// For a record that comes in a request, and not in a file.
    pub(crate) fn check_record(&self, record: &Deployment) -> Result<(), String> {
        faults_of(|spot| {
            spot.at("description").check(text::DESCRIPTION.check(&record.description));
            spot.walk(&json!(record), &check_value);
            check(spot, self, record);
        })
    }

    pub(crate) fn check_secret_names(&self, record: &Deployment) -> Result<(), String> {
        faults_of(|spot| check_secrets(&spot.at("secrets"), self, record))
    }
}

fn faults_of(check: impl FnOnce(&Spot)) -> Result<(), String> {
    let faults = RefCell::default();
    check(&Spot { faults: &faults, kind: Kind::Deployment, index: 0, path: Vec::new() });
    let shown: Vec<_> = faults.into_inner().iter().take(FAULTS_SHOWN).map(ToString::to_string).collect();
    if shown.is_empty() { Ok(()) } else { Err(format!("its record is not valid: {}", shown.join("; "))) }
}

pub(super) fn check(spot: &Spot, catalog: &Catalog, record: &Deployment) {
    if json!(record).to_string().len() > MAX_BYTES {
        return spot.fault(format_args!("as JSON, a record has up to {MAX_BYTES} bytes"));
    }
    spot.needs(
        Kind::Hosting,
        None,
        !catalog.hosting.is_empty(),
        "it needs a Hosting; `mnemose add hosting` declares one",
    );
    check_name(&spot.at("name"), &record.name);
    check_servers(spot, catalog, record);
    record.source.as_ref().inspect(|source| check_source(&spot.at("source"), catalog, source));
    spot.at("components")
        .require(record.components.len() <= MAX_COMPONENTS, format_args!("the limit is {MAX_COMPONENTS}"));
    spot.at("source")
        .require(record.components.is_empty() || record.source.is_some(), "its components need a `source`");
    for (index, component) in record.components.iter().enumerate() {
        let spot = spot.at("components").at(index);
        check_component(&spot, component);
        let has_twin = record.components[..index].iter().any(|other| other.name == component.name);
        spot.at("name").require(!has_twin, "another component has this name");
    }
    check_services(spot, record);

    let storage = spot.at("storage");
    storage
        .at("keepReleases")
        .require((2..=50).contains(&record.storage.keep_releases), "it must be from 2 to 50");
    for (index, name) in record.storage.volumes.iter().enumerate() {
        check_name(&storage.at("volumes").at(index), name);
    }
    for (index, name) in record.packages.iter().enumerate() {
        // To apt, a dash at the end means "remove".
        let is_package = name.len() >= 2
            && is_word(name, "+.-")
            && name.starts_with(char::is_alphanumeric)
            && !name.ends_with('-');
        spot.at("packages").at(index).require(is_package, "a package is named as in Debian, with no version");
    }
    for name in record.env.keys() {
        check_variable(&spot.at("env").at(name), name);
    }
    for (name, value) in &record.env {
        spot.at("env").at(name).require(!is_secret(name, value), IN_THE_CLEAR);
    }
    spot.walk(&json!(record), &|spot, value| {
        // It may follow an option, as in `--broker=URL`.
        let mut words = value.as_str().unwrap_or_default().split(['=', ' ']);
        spot.require(
            !words.any(|word| Url::parse(word).is_ok_and(|url| url.password().is_some())),
            IN_THE_CLEAR,
        );
    });
    check_secrets(&spot.at("secrets"), catalog, record);
    secrets::check_fields(&spot.at("vars"), &json!(record.vars));
    spot.at("vars").check(check_keys(&json!(record.vars)));
}

fn check_servers(spot: &Spot, catalog: &Catalog, record: &Deployment) {
    let mut named = vec![
        (spot.at("web").at("server"), record.web.as_ref().map(|web| &web.server)),
        (spot.at("database").at("server"), record.database.as_ref().map(|database| &database.server)),
        (spot.at("redis").at("server"), record.redis.as_ref().map(|redis| &redis.server)),
    ];
    let lists = record
        .components
        .iter()
        .enumerate()
        .map(|(index, component)| (spot.at("components").at(index), &component.servers));
    for (spot, names) in lists.chain([(spot.clone(), &record.servers)]) {
        named
            .extend(names.iter().enumerate().map(|(index, name)| (spot.at("servers").at(index), Some(name))));
    }
    for (spot, name) in named.iter().filter_map(|(spot, name)| Some((spot, (*name)?))) {
        spot.needs(
            Kind::Fleet,
            None,
            catalog.server(name).is_some(),
            format_args!("no inventory has a server named {name:?}"),
        );
    }
    let all = record.all_servers();
    spot.require(
        !record.application_servers().is_empty(),
        "it needs `components`, or `servers` for steps of your own",
    );
    spot.require(all.len() <= MAX_SERVERS, format_args!("a deployment has up to {MAX_SERVERS} servers"));
    if !all.is_empty() && all.iter().all(|name| catalog.server(name).is_some()) {
        spot.check(catalog.home_of(&all).map(drop));
    }
}

fn check_source(spot: &Spot, catalog: &Catalog, source: &Source) {
    if let Some(hosting) = catalog.hosting.first() {
        let declared = offer(hosting.repositories.keys().map(String::as_str));
        let is_declared = hosting.repositories.contains_key(&source.repository);
        spot.at("repository")
            .require(is_declared, format_args!("it must be one of the Hosting's `repositories`: {declared}"));
    }
    let is_ref = source.r#ref.starts_with(char::is_alphanumeric)
        && is_word(&source.r#ref.to_ascii_lowercase(), "._/-");
    spot.at("ref").require(is_ref, "a ref is a branch or a tag, such as `main`");
    source.path.as_ref().inspect(|path| spot.at("path").check(check_path(path)));
    check_command(&spot.at("build"), &source.build);
    check_command(&spot.at("migrate"), &source.migrate);
}

fn check_component(spot: &Spot, component: &Component) {
    check_name(&spot.at("name"), &component.name);
    let distinct: BTreeSet<_> = component.servers.iter().collect();
    spot.at("servers").require(
        !distinct.is_empty() && distinct.len() == component.servers.len(),
        "name each of its servers once",
    );
    spot.at("command").require(!component.command.is_empty(), "it needs a program to run");
    check_command(&spot.at("command"), &component.command);
    component.port.inspect(|port| check_port(&spot.at("port"), *port));
    if let Some(path) = &component.health {
        calls::check_path(&spot.at("health"), path);
        spot.at("health").require(!path.contains("{{"), "this path has no placeholders");
        spot.at("health").require(component.port.is_some(), "a health check needs a `port`");
    }
}

fn check_services(spot: &Spot, record: &Deployment) {
    if let Some(web) = &record.web {
        let is_whole = |label: &str| is_label(label) && !label.starts_with('-') && !label.ends_with('-');
        let is_domain =
            web.domain.len() <= 253 && web.domain.contains('.') && web.domain.split('.').all(is_whole);
        spot.at("web")
            .at("domain")
            .require(is_domain, "a domain is written like shop.example.com, in lower-case ASCII");
        let answers = record
            .components
            .iter()
            .any(|component| component.name == web.component && component.port.is_some());
        spot.at("web")
            .at("component")
            .require(answers || record.components.is_empty(), "it must name a component that has a `port`");
    }
    if let Some((_, name)) = record.database_place() {
        let is_name = name.len() <= 40 && name.starts_with(char::is_alphabetic) && is_word(&name, "_");
        let spot = spot.at("database").at("name");
        spot.require(is_name, "a database's name is up to 40 lower-case letters, digits and `_`");
        spot.require(
            !SYSTEM_DATABASES.contains(&name.as_str()) && !name.starts_with("pg_"),
            "this name is PostgreSQL's own",
        );
    }
    record.redis.as_ref().inspect(|redis| check_port(&spot.at("redis").at("port"), redis.port));
    let mut ports = BTreeSet::new();
    for (server, port) in record.ports().into_iter().filter(|place| !ports.insert(*place)) {
        spot.at("components").fault(format_args!("the port {port} is used twice on {server}"));
    }
    if let Some(grafana) = &record.grafana {
        let is_plain = |url: &Url| {
            url.username().is_empty()
                && url.password().is_none()
                && url.query().is_none()
                && url.fragment().is_none()
        };
        let is_web = Url::parse(&grafana.url)
            .is_ok_and(|url| matches!(url.scheme(), "http" | "https") && is_plain(&url));
        spot.at("grafana").at("url").require(is_web, "it is written like https://grafana.example.com");
    }
}

/// A record must not be a way to read the secrets of other deployments, or of the executors.
fn check_secrets(spot: &Spot, catalog: &Catalog, record: &Deployment) {
    spot.require(record.secrets.len() <= MAX_SECRETS, format_args!("the limit is {MAX_SECRETS}"));
    let (own, uses) = (format!("{}.", record.name), catalog.secret_uses());
    for (name, secret) in &record.secrets {
        let (spot, faults_before) = (spot.at(name), spot.faults.borrow().len());
        check_variable(&spot, name);
        spot.require(!record.env.contains_key(name), "`env` has this name too");
        secrets::check_reference(&spot, secret);
        let is_shared = catalog.hosting.iter().any(|hosting| hosting.shared_secrets.contains(secret));
        let is_an_operations = !is_shared && uses.iter().any(|(used, _)| used == secret);
        spot.require(!is_an_operations, "an operation uses this secret, and the Hosting does not share it");
        spot.require(
            secret.starts_with(&own) || is_shared || spot.faults.borrow().len() > faults_before,
            "a secret's name starts with the deployment's and a dot, or is among the Hosting's `sharedSecrets`",
        );
    }
}

/// A record is committed to git, so a variable that is named for a secret is taken for one.
fn is_secret(name: &str, value: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let is_a_setting = value.is_empty() || matches!(value, "true" | "false" | "0" | "1");
    match name.split('_').collect::<Vec<_>>()[..] {
        [
            ..,
            "SECRET" | "PASS" | "PASSWD" | "PASSWORD" | "PASSPHRASE" | "PWD" | "TOKEN" | "APIKEY"
            | "PGPASSWORD",
        ]
        | [.., "SECRET" | "PRIVATE" | "API" | "ACCESS", "KEY"]
        | [.., "SECRET", "KEY", "BASE"] => !is_a_setting,
        [.., "PUBLIC" | "PUBLISHABLE", "KEY"] => false,
        [.., "KEY"] => secrets::looks_random(value),
        _ => value.contains("PRIVATE KEY-----"),
    }
}

fn check_name(spot: &Spot, name: &str) {
    let is_name = name.len() <= MAX_NAME_BYTES
        && is_label(name)
        && name.starts_with(char::is_alphabetic)
        && !name.ends_with('-');
    spot.require(is_name, format_args!("a name is up to {MAX_NAME_BYTES} lower-case letters, digits and inner dashes, and starts with a letter"));
}

fn check_variable(spot: &Spot, name: &str) {
    let is_name =
        name.starts_with(|letter: char| !letter.is_ascii_digit()) && is_word(&name.to_ascii_lowercase(), "_");
    spot.require(is_name, "a variable's name holds only letters, digits and `_`, and starts with no digit");
    spot.require(!GIVEN_VARIABLES.contains(&name), "Mnemose sets this variable");
}

fn check_command(spot: &Spot, command: &[String]) {
    let is_program =
        |program: &String| program.starts_with(|letter| !"-@:+!|".contains(letter)) && !program.contains(' ');
    spot.require(
        command.first().is_none_or(is_program),
        "a command is a list of a program and its arguments, and no shell reads it",
    );
    spot.require(!command.iter().any(|word| word.contains(char::is_control)), "an argument is one line");
}

fn check_port(spot: &Spot, port: u16) {
    spot.require(port >= 1024 && port != POSTGRESQL_PORT, "a port is from 1024 up, and is not PostgreSQL's");
}

/// Of lower-case ASCII letters, digits and `marks`.
fn is_word(text: &str, marks: &str) -> bool {
    text.chars()
        .all(|letter| letter.is_ascii_lowercase() || letter.is_ascii_digit() || marks.contains(letter))
}
