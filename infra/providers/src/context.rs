//! All that a provider is given.

use async_trait::async_trait;
use mnemose_domain::{cloud, system};

use crate::{Config, Result, Wire};

pub struct Context<'a> {
    pub environment: &'a str,
    pub config: &'a Config,
    pub baseline: &'a Baseline,
    /// Whether to take over what bears our name but not our mark.
    pub adopt: bool,
    pub notes: &'a dyn Notes,
    pub wire: &'a dyn Wire,
}

/// The outputs of the install on Cloudflare.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Baseline {
    pub account_id: String,
    /// The API's origin, with no slash at its end. A plan for the goal `Absent` must not need it.
    pub issuer: String,
}

/// One provider's part of the installer's state, for what its cloud cannot tell. It is kept encrypted.
#[async_trait(?Send)]
pub trait Notes {
    fn get(&self, name: &str) -> Option<String>;
    /// Stored by the time it returns. `None` removes the note.
    async fn set(&self, name: &str, value: Option<&str>) -> Result<()>;
}

impl Context<'_> {
    /// Writes to the state only if the note is not so already.
    pub async fn note(&self, name: &str, value: Option<&str>) -> Result<()> {
        if self.notes.get(name).as_deref() == value {
            return Ok(());
        }
        self.notes.set(name, value).await
    }

    /// The only subject that what the installer makes may trust.
    pub fn subject(&self) -> String {
        cloud::subject(self.environment, system::TENANT)
    }

    /// Written on each resource as it is made, so that it is known as ours whatever becomes of the state.
    pub fn mark(&self) -> String {
        format!("mnemose:{}:{}", self.baseline.account_id, self.environment)
    }
}
