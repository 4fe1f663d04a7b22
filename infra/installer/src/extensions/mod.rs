//! Runs the providers as part of a plan, an install and a destroy.
//!
//! An extension's failure is kept as a value, so that it stops neither the core nor another extension.

mod apply;
mod notes;
mod plan;
mod registration;
mod wire;

use std::time::Duration;

use mnemose_providers::{self as providers, Baseline, Config, Context, Failure, Goal, Outputs};
use notes::{Notebook, Vault};
pub(crate) use wire::Https;

use crate::plan::{Action, Change};
use crate::resource::Kind;
use crate::state::Holdings;
use crate::{Installer, Problem};

/// What a run is to do about each provider, in the providers' order.
pub(crate) struct Agenda {
    baseline: Baseline,
    adopt: bool,
    /// As the run found them.
    holdings: Holdings,
    /// `None` if no provider is called.
    vault: Option<Vault>,
    items: Vec<Item>,
}

struct Item {
    name: &'static str,
    course: Course,
    /// Only its own settings.
    config: Config,
    planned: Result<Work, Problem>,
    took: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Course {
    /// It is off, and owns nothing.
    Idle,
    /// It is on or owns something, but this run may not call it.
    Skipped,
    Forgotten,
    Reach(Goal),
}

#[derive(Default)]
struct Work {
    changes: Vec<providers::Change>,
    registration: Option<Change>,
    outputs: Outputs,
}

impl Agenda {
    pub fn failures(&self) -> Vec<Problem> {
        self.items.iter().filter_map(|item| item.planned.as_ref().err().cloned()).collect()
    }

    pub fn changes(&self) -> Vec<Change> {
        let mut all = Vec::new();
        for item in &self.items {
            let Ok(work) = &item.planned else { continue };
            // A delegation exists only while what it names does.
            let (last, first) = match item.course {
                Course::Reach(Goal::Present) => (work.registration.clone(), None),
                _ => (None, work.registration.clone()),
            };
            all.extend(first.into_iter().chain(work.changes.iter().map(shown)).chain(last));
            all.extend(self.forgetting(item));
        }
        all
    }

    /// Whether there is nothing to write, to a cloud or to the state.
    pub fn is_settled(&self) -> bool {
        !self.items.iter().any(|item| self.is_due(item))
    }

    fn is_due(&self, item: &Item) -> bool {
        let Ok(work) = &item.planned else { return false };
        let holding = self.holdings.by_name.get(item.name);
        let has_changes = !work.changes.is_empty() || work.registration.is_some();
        match item.course {
            Course::Idle | Course::Skipped => false,
            Course::Forgotten | Course::Reach(Goal::Absent) => has_changes || holding.is_some(),
            Course::Reach(Goal::Present) => {
                has_changes
                    || holding.is_none_or(|holding| holding.config != item.config)
                    || self.vault.as_ref().is_some_and(Vault::is_new)
            }
        }
    }

    fn forgetting(&self, item: &Item) -> Option<Change> {
        let name = format!("record of the extension {} (what it made stays in its cloud)", item.name);
        (item.course == Course::Forgotten && self.holdings.by_name.contains_key(item.name))
            .then(|| Change::bare(Action::Delete, Kind::Extension.named(name)))
    }
}

impl Installer {
    fn context<'a>(&'a self, agenda: &'a Agenda, config: &'a Config, notes: &'a Notebook<'_>) -> Context<'a> {
        Context {
            environment: self.environment.as_str(),
            config,
            baseline: &agenda.baseline,
            adopt: agenda.adopt,
            notes,
            wire: &*self.wire,
        }
    }
}

fn shown(change: &providers::Change) -> Change {
    let action = match change.action {
        providers::Action::Create => Action::Create,
        providers::Action::Update => Action::Update,
        providers::Action::Adopt => Action::Adopt,
        providers::Action::Delete => Action::Delete,
    };
    let address = Kind::Extension.named(format!("{} {}", change.kind, change.name));
    Change::new(action, address, &change.from, &change.to)
}

/// For what fails in the installer's own stores.
fn failure(error: impl std::fmt::Display) -> Failure {
    Failure::new(error.to_string(), "run the same command again")
}

fn blame(name: &str, course: Course, Failure { cause, mut remedy }: Failure) -> Problem {
    if course == Course::Reach(Goal::Absent) {
        remedy.push_str(&format!("; or pass --forget-extension {name} to leave what it made where it is"));
    }
    Problem::new(format!("extension {name}: {cause}"), remedy)
}
