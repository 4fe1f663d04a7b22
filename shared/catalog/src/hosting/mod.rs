//! Hosting: a deployment's record, its lifecycle, and the operations that its steps are bound to.

mod action;
mod admission;
mod brief;
mod compose;
mod instance;
mod logs;
mod plan;
pub mod record;
mod text;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::{
    action::Action,
    brief::Brief,
    instance::{Instance, Situation, Stage},
    logs::LogLink,
    plan::Declaration,
    record::Deployment,
};
pub(crate) use self::{
    brief::{SECRET_PREFIX, VARIABLE},
    compose::from_template,
};
use crate::{Catalog, resource::Operation};

/// Turns hosting on, and says how it is done. A project has one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Hosting {
    /// What `apply` calls it.
    pub name: String,
    /// A note for readers.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// Until this is true, every hosting action is refused.
    #[serde(default)]
    pub enabled: bool,
    /// The operation that performs each step: provision, release, rollback, backup, drill, suspend,
    /// reactivate, restore, teardown and publish. It can then be requested only as that step.
    #[serde(default)]
    pub steps: BTreeMap<String, String>,
    /// The git URL of each repository that a deployment may be released from.
    #[serde(default)]
    pub repositories: BTreeMap<String, String>,
    /// How many days a suspended deployment is kept before it may be torn down.
    #[serde(default = "retention_days")]
    #[schemars(range(max = 3650))]
    pub retention_days: u32,
    /// Secrets that any deployment may name. Any other must start with its own name and a dot.
    #[serde(default)]
    pub shared_secrets: Vec<String>,
}

fn retention_days() -> u32 {
    30
}

impl Catalog {
    /// The hosting actions that can be requested.
    pub fn hosting_actions(&self) -> impl Iterator<Item = Action> {
        let is_ready = |action: &Action| *action == Action::Declare || self.step(*action).is_some();
        Action::ALL.into_iter().filter(move |action| self.enabled_hosting().is_ok() && is_ready(action))
    }

    /// The declared operations that can be requested by their own name.
    pub fn own_operations(&self) -> impl Iterator<Item = &Operation> {
        self.operations.iter().filter(|operation| self.action_bound_to(&operation.name).is_none())
    }

    pub(crate) fn action_bound_to(&self, operation: &str) -> Option<Action> {
        let steps = &self.hosting.first()?.steps;
        let is_bound = |action: &Action| steps.get(action.step()).is_some_and(|name| name == operation);
        Action::ALL.into_iter().find(is_bound).filter(|_| self.operation(operation).is_some())
    }

    pub(crate) fn step(&self, action: Action) -> Option<&Operation> {
        self.operation(self.hosting.first()?.steps.get(action.step())?)
    }

    /// The error says what is missing.
    pub fn enabled_hosting(&self) -> Result<&Hosting, String> {
        match self.hosting.first() {
            Some(hosting) if hosting.enabled => Ok(hosting),
            Some(Hosting { name, .. }) => Err(format!(
                "hosting is off; set `enabled: true` in the Hosting named {name}, and run `mnemose apply`"
            )),
            None => Err(
                "the catalog has no Hosting; run `mnemose add hosting`, enable it, and run `mnemose apply`"
                    .into(),
            ),
        }
    }
}
