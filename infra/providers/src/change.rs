//! One step of an extension's plan.

use std::collections::BTreeMap;

/// What is compared of a resource, as it is shown.
pub type Fields = BTreeMap<String, String>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Create,
    Update,
    /// Take over what bears our name but not our mark.
    Adopt,
    Delete,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    pub action: Action,
    /// In words, such as `AWS role`.
    pub kind: &'static str,
    pub name: String,
    pub from: Fields,
    pub to: Fields,
}

pub fn fields<const N: usize>(pairs: [(&str, &dyn ToString); N]) -> Fields {
    pairs.into_iter().map(|(name, value)| (name.to_owned(), value.to_string())).collect()
}

impl Change {
    /// One that has no fields to show.
    pub fn bare(action: Action, kind: &'static str, name: &str) -> Self {
        Self { action, kind, name: name.into(), from: Fields::new(), to: Fields::new() }
    }

    /// What takes a resource of ours from `live` to `wanted`, if anything. `None` is no such resource.
    pub fn between(
        kind: &'static str,
        name: &str,
        live: Option<Fields>,
        wanted: Option<Fields>,
    ) -> Option<Self> {
        let (action, from, to) = match (live, wanted) {
            (None, Some(to)) => (Action::Create, Fields::new(), to),
            (Some(from), Some(to)) if from != to => (Action::Update, from, to),
            (Some(_), None) => return Some(Self::bare(Action::Delete, kind, name)),
            _ => return None,
        };
        Some(Self { action, kind, name: name.into(), from, to })
    }
}
