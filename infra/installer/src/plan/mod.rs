//! Compares what should exist with what does. No I/O, so every decision here is a plain test.

mod ownership;
pub(crate) mod seed;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use mnemose_domain::system::VERSION_KEY;
pub(crate) use ownership::Standing;
use semver::Version;
use serde::Serialize;

use crate::blueprint::Blueprint;
use crate::observe::{Contents, Inventory};
use crate::release::Release;
use crate::resource::{Address, Fields, Kind};
use crate::state::Ownership;
use crate::{InstallOptions, Problem};

/// Changes, in the order in which they are made.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Plan {
    pub changes: Vec<Change>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Change {
    pub action: Action,
    #[serde(flatten)]
    pub address: Address,
    pub fields: Vec<FieldChange>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    Update,
    /// Take over a resource that the state does not list, and update it if it differs.
    Adopt,
    /// Replace what a data store holds with what a backup holds.
    Restore,
    Delete,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct FieldChange {
    pub name: String,
    pub from: Option<String>,
    pub to: Option<String>,
}

pub struct Planner<'a> {
    pub release: &'a Release,
    pub blueprint: &'a Blueprint,
    pub inventory: &'a Inventory,
    pub contents: &'a Contents,
    pub owned: &'a Ownership,
    pub options: &'a InstallOptions,
    /// The stores' contents will come from a backup, so they are not planned, and none is missed.
    pub is_restore: bool,
}

impl Plan {
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    pub fn touches(&self, kind: Kind) -> bool {
        self.changes_to(kind).next().is_some()
    }

    pub fn changes_to(&self, kind: Kind) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(move |change| change.address.kind == kind)
    }
}

impl Change {
    pub(crate) fn new(action: Action, address: Address, from: &Fields, to: &Fields) -> Self {
        let names: BTreeSet<_> = from.keys().chain(to.keys()).collect();
        let compare = |name: &String| FieldChange {
            name: name.clone(),
            from: from.get(name).cloned(),
            to: to.get(name).cloned(),
        };
        Self {
            action,
            address,
            fields: names.into_iter().map(compare).filter(|field| field.from != field.to).collect(),
        }
    }

    pub(crate) fn bare(action: Action, address: Address) -> Self {
        Self { action, address, fields: Vec::new() }
    }
}

impl Planner<'_> {
    /// The changes that bring the account to the blueprint, or every reason not to make them.
    pub fn plan(&self) -> Result<Plan, Vec<Problem>> {
        let mut changes = Vec::new();
        let mut refusals = Vec::new();
        for (address, resource) in &self.blueprint.resources {
            let change = |action, from| Change::new(action, address.clone(), from, &resource.fields());
            match Standing::of(address, self.inventory, self.owned) {
                Standing::Vanished if !self.is_restore => refusals.push(self.vanished(address)),
                Standing::Absent if !self.is_restore && self.is_missed_by_a_worker(address) => {
                    refusals.push(self.vanished(address));
                }
                Standing::Absent | Standing::Vanished => changes.push(change(Action::Create, &Fields::new())),
                Standing::Ours(live) => {
                    changes.extend(
                        Some(change(Action::Update, &live.fields)).filter(|change| !change.fields.is_empty()),
                    );
                }
                Standing::Foreign(live) if self.options.adopt && !live.is_unmarked => {
                    changes.push(change(Action::Adopt, &live.fields));
                }
                Standing::Foreign(live) => refusals.push(ownership::foreign(address, live)),
            }
        }
        // Another's database says nothing about which release is installed.
        if refusals.is_empty() && !self.options.allow_downgrade {
            refusals.extend(self.downgrade());
        }
        if !refusals.is_empty() {
            return Err(refusals);
        }

        if !self.is_restore {
            let pending =
                self.release.migrations.iter().filter(|name| !self.contents.migrations.contains(name));
            changes.extend(pending.map(|name| Change::bare(Action::Create, Kind::Migration.named(name))));
            changes.extend(self.seed_changes());
        }
        changes.sort_by_key(|change| change.address.kind);
        changes.extend(deletions(self.inventory, self.owned, |address| !self.blueprint.keeps(address)));
        Ok(Plan { changes })
    }

    fn downgrade(&self) -> Option<Problem> {
        let offered = &self.release.version;
        let installed = self.contents.settings.get(VERSION_KEY).and_then(|text| text.parse::<Version>().ok());
        let unknown = self.contents.migrations.iter().find(|name| !self.release.migrations.contains(name));
        let cause = match (installed.filter(|installed| installed.cmp_precedence(offered).is_gt()), unknown) {
            (Some(installed), _) => {
                format!("release {installed} is installed, and this one is the older {offered}")
            }
            (None, Some(name)) => {
                format!("the database has the migration {name}, which release {offered} predates")
            }
            (None, None) => return None,
        };
        Some(Problem::new(cause, "use the newer release, or pass --allow-downgrade if you mean to go back"))
    }
}

/// Deletes what is ours among the picked addresses, in the order that Cloudflare allows.
pub(crate) fn deletions(
    inventory: &Inventory,
    owned: &Ownership,
    is_picked: impl Fn(&Address) -> bool,
) -> Vec<Change> {
    let is_ours = |address: &Address| Standing::of(address, inventory, owned).ours().is_some();
    let doomed = inventory.resources.keys().rev().filter(|address| is_picked(address) && is_ours(address));
    let mut doomed: Vec<_> = doomed.collect();
    // A Worker cannot be deleted while another binds it.
    doomed.sort_by_key(|Address { kind, name }| {
        (Reverse(*kind), if *kind == Kind::Worker { inventory.callers_of(name) } else { 0 })
    });
    doomed.into_iter().map(|address| Change::bare(Action::Delete, address.clone())).collect()
}
