//! What every extension does.

use std::collections::BTreeMap;

use async_trait::async_trait;

use crate::{Action, Change, Config, Context, Setting};

pub type Result<T> = std::result::Result<T, Failure>;

/// What went wrong, and what to do about it. It never holds a credential.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct Failure {
    pub cause: String,
    pub remedy: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    Present,
    /// The extension is being switched off, or its environment destroyed.
    Absent,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Outputs {
    /// What the report names, such as a role's ARN. No secret.
    pub resources: BTreeMap<String, String>,
    pub registration: Option<Registration>,
}

/// A `cloud-provider` artifact under the provider's name, and the system tenant's delegation through it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Registration {
    pub title: &'static str,
    pub project_id: String,
    pub act_as: String,
    pub identity_provider: Option<String>,
}

/// Making one looks for no credentials and calls nothing. Any call may be the last before a crash, so
/// each plan starts from what the cloud has, and from the notes.
#[async_trait(?Send)]
pub trait Provider {
    fn name(&self) -> &'static str;

    /// The first is the one that switches it on.
    fn settings(&self) -> &'static [Setting];

    fn is_enabled(&self, config: &Config) -> bool {
        self.settings().first().is_some_and(|switch| config.is_on(switch))
    }

    /// What is wrong with the settings of an enabled provider, found with no I/O.
    fn check(&self, config: &Config) -> Vec<Failure>;

    /// The changes that lead to `goal`, in order. It changes nothing, not even the notes.
    async fn plan(&self, context: &Context<'_>, goal: Goal) -> Result<Vec<Change>>;

    /// Makes a planned change other than a deletion.
    async fn apply(&self, context: &Context<'_>, change: &Change) -> Result<()>;

    /// Makes a planned deletion. It looks at the mark again, since a person may take long to confirm a plan.
    async fn destroy(&self, context: &Context<'_>, change: &Change) -> Result<()>;

    /// What there is once the goal `Present` is reached. It may be asked before then.
    async fn outputs(&self, context: &Context<'_>) -> Result<Outputs>;
}

/// Makes the changes in turn, and tells of each once it is made.
pub async fn converge(
    provider: &dyn Provider,
    context: &Context<'_>,
    changes: &[Change],
    made: impl Fn(&Change),
) -> Result<()> {
    for change in changes {
        match change.action {
            Action::Delete => provider.destroy(context, change).await?,
            Action::Create | Action::Update | Action::Adopt => provider.apply(context, change).await?,
        }
        made(change);
    }
    Ok(())
}

impl Failure {
    pub fn new(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { cause: cause.into(), remedy: remedy.into() }
    }

    /// For a planned deletion whose resource has lost our mark since.
    pub fn unmarked(kind: &str, name: &str) -> Self {
        Self::new(
            format!("the {kind} {name} no longer bears this environment's mark, so it was not deleted"),
            "delete it yourself if nothing else uses it, then run the same command again",
        )
    }
}
