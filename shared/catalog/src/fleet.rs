//! The servers of a team's inventories, and which of them a target means.

use std::collections::{BTreeMap, BTreeSet};

use mnemose_domain::text;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::ansible::is_plain_name;

pub const MAX_SERVERS: usize = 1000;
/// The group of every server.
pub const ALL: &str = "all";
/// Joins names into a target that means the servers which all of them have.
const AND: &str = ":&";
/// Joins the servers of a deployment, for the executor. No request can use it.
pub(crate) const OR: &str = ",";
const MAX_NAME_BYTES: usize = 128;

/// An Ansible inventory. Its servers are read from it, and are not declared again.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fleet {
    /// As a target, it means all of these servers.
    pub name: String,
    /// A note for readers.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// What Ansible's `-i` takes, from the project's folder; what `ansible.cfg` names if left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inventory: Vec<String>,
    /// That of the servers whose `mnemose` variable has no `environment`.
    #[serde(default = "production")]
    pub environment: String,
}

/// All that leaves the machine of a host in an inventory.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Server {
    pub name: String,
    pub fleet: String,
    /// Those that hold it at any depth, sorted, but for `all` and `ungrouped`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<String>,
    /// Its `mnemose` variable.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub vars: Map<String, Value>,
}

fn production() -> String {
    "production".into()
}

impl Server {
    pub fn environment<'a>(&'a self, fleets: &'a [Fleet]) -> &'a str {
        let of_fleet = || Some(fleets.iter().find(|fleet| fleet.name == self.fleet)?.environment.as_str());
        self.vars.get("environment").and_then(Value::as_str).or_else(of_fleet).unwrap_or_default()
    }

    /// A target is a server, a group or a fleet, or several of those joined by `:&`. Nothing in it is a
    /// pattern, so it cannot mean more than its first name does.
    pub fn is_in(&self, target: &str) -> bool {
        target.split(AND).all(|name| {
            name == ALL
                || name == self.name
                || name == self.fleet
                || self.groups.iter().any(|group| group == name)
        })
    }
}

/// The names of the servers that `target` means, sorted.
pub fn resolve(servers: &[Server], target: &str) -> Vec<String> {
    let names = servers
        .iter()
        .filter(|server| target.split(OR).any(|part| server.is_in(part)))
        .map(|server| server.name.clone());
    names.collect::<BTreeSet<_>>().into_iter().collect()
}

/// All that is wrong with what the inventories hold.
pub fn check(fleets: &[Fleet], servers: &[Server]) -> Vec<String> {
    if servers.len() > MAX_SERVERS {
        return vec![format!(
            "the inventories hold {} servers, and the limit is {MAX_SERVERS}",
            servers.len()
        )];
    }
    let mut members = BTreeMap::<&str, BTreeSet<&str>>::new();
    for server in servers {
        for group in server.groups.iter().chain([&server.fleet]) {
            members.entry(group).or_default().insert(&server.name);
        }
    }
    let is_unlike_its_fleet = |group: &String| {
        fleets.iter().any(|fleet| fleet.name == *group)
            && servers.iter().any(|server| (server.fleet == *group) != server.groups.contains(group))
    };
    let mut homes = BTreeMap::new();
    let faults = servers.iter().filter_map(|server| {
        let Server { name, fleet, vars, .. } = server;
        let twin = homes.insert(name, fleet);
        // Ansible would take such a name for the whole group.
        let is_a_group = matches!(name.as_str(), ALL | "ungrouped")
            || members.get(name.as_str()).is_some_and(|members| members.iter().any(|member| member != name));
        let cause = if !is_plain_name(name) || name.len() > MAX_NAME_BYTES {
            format!(
                "its name must be up to {MAX_NAME_BYTES} letters, digits, `.`, `_` and `-`; put its address in `ansible_host`"
            )
        } else if let Some(other) = twin {
            format!("the fleets {other} and {fleet} both have it, so a command could not say which it means")
        } else if is_a_group {
            "a group or a fleet of other servers has the same name".into()
        } else if let Some(group) = server.groups.iter().find(|group| is_unlike_its_fleet(group)) {
            format!("its group {group} has a fleet's name and other servers than that; rename the fleet")
        } else if !fleets.iter().any(|declared| declared.name == *fleet) {
            format!("there is no fleet named {fleet:?}")
        } else if vars.get("environment").is_some_and(|value| !value.is_string()) {
            "mnemose.environment must be text".into()
        } else if let Err(cause) = text::ENVIRONMENT.check(server.environment(fleets)) {
            cause.to_string()
        } else {
            format!("in its `mnemose` variable, {}", crate::check::check_published(vars)?)
        };
        Some(format!("the server {name:?}: {cause}"))
    });
    faults.collect()
}
