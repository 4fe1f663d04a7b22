//! The record of a deployment. The doc comments here are the descriptions in the published schemas.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// One instance of an application, as it is meant to be. It holds the names of secrets, never their values.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Deployment {
    /// Its id, which `--target` takes and which confirms a destructive action.
    pub name: String,
    /// A note for readers.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// Where its code comes from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    /// Its public host.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub web: Option<Web>,
    /// Its PostgreSQL database, given to it as `DATABASE_URL`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub database: Option<Database>,
    /// Its Redis, given to it as `REDIS_URL`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub redis: Option<Redis>,
    /// What it keeps on its servers' disks.
    #[serde(default)]
    pub storage: Storage,
    /// Its processes.
    #[serde(default)]
    pub components: Vec<Component>,
    /// Debian packages for its components' servers.
    #[serde(default)]
    pub packages: Vec<String>,
    /// Its environment variables.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// For each further variable, the name of a secret that is sealed to the executors.
    #[serde(default)]
    pub secrets: BTreeMap<String, String>,
    /// Where its logs can be browsed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grafana: Option<Grafana>,
    /// Further servers for steps of your own to act on, such as the one that runs Helm.
    #[serde(default)]
    pub servers: Vec<String>,
    /// Values for steps of your own.
    #[serde(default)]
    pub vars: Map<String, Value>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Source {
    /// One of the Hosting's `repositories`.
    pub repository: String,
    /// The branch or tag that a release takes unless it is given another.
    #[serde(default = "main")]
    pub r#ref: String,
    /// Python installs from `uv.lock`, and Node from `package-lock.json`.
    pub runtime: Runtime,
    /// The application's folder in the repository; the top if left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// A program and its arguments, run on the executor as a user with no keys or secrets.
    #[serde(default)]
    pub build: Vec<String>,
    /// A program and its arguments, run once for each release, after a verified backup.
    #[serde(default)]
    pub migrate: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Runtime {
    Python,
    Node,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Web {
    /// Such as `shop.example.com`. Its DNS must lead to `server`.
    pub domain: String,
    /// The server that runs nginx.
    pub server: String,
    /// The component that answers.
    pub component: String,
    /// Whether it gets an ACME certificate, and serves only HTTPS.
    #[serde(default = "yes")]
    pub tls: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Database {
    /// It cannot change once the deployment has been live, unless that server has left the inventory.
    pub server: String,
    /// The deployment's name, with `_` for `-`, if left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Redis {
    /// The server that runs it.
    pub server: String,
    /// In a template, 0 takes the first free one from 6380.
    pub port: u16,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Storage {
    /// Folders under `STORAGE_DIR` that outlive releases. Each of its components' servers has its own.
    #[serde(default)]
    pub volumes: Vec<String>,
    /// How many releases stay on the servers, to roll back to.
    #[serde(default = "keep_releases")]
    #[schemars(range(min = 2, max = 50))]
    pub keep_releases: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Component {
    /// Such as `web` or `worker`.
    pub name: String,
    /// Where it runs. To move it, change these and provision again.
    pub servers: Vec<String>,
    /// A program and its arguments. No shell reads them; only `${HOST}` and `${PORT}` are filled in.
    pub command: Vec<String>,
    /// Where it listens, given to it as `PORT`. In a template, 0 takes the first free one from 8000.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<u16>,
    /// A path that answers 2xx once it is healthy. Without a port, it need only stay up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub health: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Grafana {
    /// Such as `https://grafana.example.com`.
    pub url: String,
    /// The uid of its Loki data source.
    #[serde(default = "loki")]
    pub datasource: String,
    /// The LogQL selector; one for its systemd units, by the label `unit`, if left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selector: Option<String>,
}

fn main() -> String {
    "main".into()
}

fn loki() -> String {
    "loki".into()
}

fn yes() -> bool {
    true
}

fn keep_releases() -> u32 {
    5
}

impl Default for Storage {
    fn default() -> Self {
        Self { volumes: Vec::new(), keep_releases: keep_releases() }
    }
}

impl Deployment {
    /// Those on which the application itself runs, and from which it reports.
    pub fn application_servers(&self) -> BTreeSet<&str> {
        let of_components = self.components.iter().flat_map(|component| &component.servers);
        of_components.chain(&self.servers).map(String::as_str).collect()
    }

    pub fn all_servers(&self) -> BTreeSet<&str> {
        let services = [
            self.web.as_ref().map(|web| web.server.as_str()),
            self.database.as_ref().map(|database| database.server.as_str()),
            self.redis.as_ref().map(|redis| redis.server.as_str()),
        ];
        self.application_servers().into_iter().chain(services.into_iter().flatten()).collect()
    }

    /// Its server and its name.
    pub(crate) fn database_place(&self) -> Option<(&str, String)> {
        let Database { server, name } = self.database.as_ref()?;
        Some((server, name.clone().unwrap_or_else(|| self.name.replace('-', "_"))))
    }

    /// Each server and port that it listens on.
    pub(crate) fn ports(&self) -> Vec<(&str, u16)> {
        let of_components = self.components.iter().flat_map(|component| {
            component.servers.iter().filter_map(|server| Some((server.as_str(), component.port?)))
        });
        of_components.chain(self.redis.as_ref().map(|redis| (redis.server.as_str(), redis.port))).collect()
    }

    /// In words, each thing that no two deployments can both have.
    pub(crate) fn claims(&self) -> BTreeSet<String> {
        let ports = self.ports().into_iter().map(|(server, port)| format!("the port {port} on {server}"));
        let domain = self.web.as_ref().map(|web| format!("the domain {}", web.domain));
        let database = self.database_place().map(|(server, name)| format!("the database {name} on {server}"));
        ports.chain(domain).chain(database).collect()
    }
}
