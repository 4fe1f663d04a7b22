//! The check that the inventory, as the waiting Ansible has read it, gives the servers that were agreed.

use std::collections::{BTreeMap, BTreeSet};

use mnemose_catalog::fleet::{Server, resolve};
use mnemose_domain::executor::Scope;

pub const REMEDY: &str = "run `mnemose apply`, and ask again";
const NAMED: usize = 5;

pub fn check(scope: &Scope, groups: BTreeMap<String, Vec<String>>, limit: &[String]) -> Result<(), String> {
    let server = |(name, mut groups): (String, Vec<String>)| {
        groups.retain(|group| group != "ungrouped");
        Server { name, fleet: scope.fleet.clone(), groups, vars: Default::default() }
    };
    let meant = resolve(&groups.into_iter().map(server).collect::<Vec<_>>(), &scope.target);
    // A server's name may have become that of a group, which `--limit` would take whole.
    match difference(&scope.servers, &meant).or_else(|| difference(&scope.servers, limit)) {
        None => Ok(()),
        Some(change) => Err(format!("the inventory has changed: {} {change}; {REMEDY}", scope.target)),
    }
}

fn difference(agreed: &[String], found: &[String]) -> Option<String> {
    let (agreed, found): (BTreeSet<_>, BTreeSet<_>) = (agreed.iter().collect(), found.iter().collect());
    let sides = [("now also has", &found - &agreed), ("no longer has", &agreed - &found)];
    let changes = sides.iter().filter(|(_, names)| !names.is_empty()).map(|(change, names)| {
        let named: Vec<_> = names.iter().take(NAMED).map(|name| name.as_str()).collect();
        let rest =
            if names.len() > NAMED { format!(" and {} more", names.len() - NAMED) } else { String::new() };
        format!("{change} {}{rest}", named.join(", "))
    });
    changes.reduce(|first, second| format!("{first}, and {second}"))
}
