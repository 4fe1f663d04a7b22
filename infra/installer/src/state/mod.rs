//! What the account cannot tell: which resources are ours, the user's choices, the generated
//! secrets, and who is changing the environment now.

mod history;
mod holdings;
mod lease;
mod location;
mod secrets;
mod store;

use std::collections::BTreeMap;

pub use history::Verified;
pub use holdings::{Holding, Holdings};
pub use lease::Lease;
pub use location::{Location, R2};
pub use secrets::{Passphrase, Secrets, random};
use serde::{Deserialize, Serialize};
pub use store::{Snapshot, StateStore};

use crate::resource::{Address, Kind};
use crate::settings::Choices;
use crate::{Installer, Problem};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub choices: Choices,
    pub owned: Ownership,
    /// [`Secrets`], as an age file encrypted with the passphrase.
    pub secrets: Option<String>,
    /// Set when a root token is made and cleared when it is printed, so that a crash between the
    /// two does not lose it.
    pub root_token_is_unseen: bool,
    /// Oldest first.
    pub verified: Vec<Verified>,
    pub unfinished: Option<Unfinished>,
    #[serde(default, skip_serializing_if = "Holdings::is_empty")]
    pub extensions: Holdings,
}

/// Work that has begun to empty or replace the stores, which are incomplete until it ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Unfinished {
    Restore,
    Destroy,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ownership(BTreeMap<Kind, BTreeMap<String, Claim>>);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Claim {
    /// Written before the resource is created, so that one made just before a crash is known as ours.
    Intended,
    /// The id tells the resource from a later one of the same name.
    Made(String),
}

impl Ownership {
    pub fn claim_on(&self, address: &Address) -> Option<&Claim> {
        self.0.get(&address.kind)?.get(&address.name)
    }

    pub fn claim(&mut self, address: &Address, claim: Claim) {
        self.0.entry(address.kind).or_default().insert(address.name.clone(), claim);
    }

    pub fn retain(&mut self, keep: impl Fn(&Address) -> bool) {
        self.0.retain(|kind, claims| {
            claims.retain(|name, _| keep(&kind.named(name)));
            !claims.is_empty()
        });
    }

    pub fn addresses(&self) -> impl Iterator<Item = Address> {
        self.0.iter().flat_map(|(kind, claims)| claims.keys().map(|name| kind.named(name)))
    }
}

impl Installer {
    pub(crate) fn require_settled(&self, state: &State) -> Result<(), Problem> {
        state.unfinished.map_or(Ok(()), |work| Err(self.cut_short(work)))
    }

    pub(crate) fn cut_short(&self, work: Unfinished) -> Problem {
        let (work, command) = match work {
            Unfinished::Restore => ("restore", "restore FOLDER"),
            Unfinished::Destroy => ("destroy", "destroy"),
        };
        let cause = format!("a {work} of {} did not finish, so its data is incomplete", self.environment);
        Problem::new(cause, format!("run `mnemose {command} --env {}` again", self.environment))
    }

    pub(crate) fn open_secrets(&self, state: &State) -> Result<Option<Secrets>, Problem> {
        let wrong_passphrase = || {
            Problem::new(
                "PULUMI_CONFIG_PASSPHRASE does not open this environment's secrets",
                "set the passphrase that it was installed with; if that is lost, run `mnemose install --adopt`",
            )
        };
        state
            .secrets
            .as_ref()
            .map(|sealed| Secrets::open(sealed, &self.passphrase).ok_or_else(wrong_passphrase))
            .transpose()
    }

    pub(crate) fn installed_secrets(&self, state: &State) -> Result<Secrets, Problem> {
        let not_installed = || {
            Problem::new(
                format!("{} is not installed", self.environment),
                "check --env, or run `mnemose install`",
            )
        };
        self.open_secrets(state)?.ok_or_else(not_installed)
    }
}
