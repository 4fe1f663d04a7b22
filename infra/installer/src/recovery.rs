//! Keeps the Workers' key when the state that held it is lost.
//!
//! Data is encrypted and signed under that key, so replacing it would lose the data. Instead the
//! gateway is deployed with a pad that only this run knows, and asked for the key under that pad.

use std::time::Duration;

use mnemose_cloudflare::wrangler;
use mnemose_domain::key::{KEY_SECRET, Key, PAD_SECRET};
use tokio::time::{Instant, sleep};

use crate::blueprint::Site;
use crate::observe::{Inventory, Serving};
use crate::release::GATEWAY;
use crate::settings::Environment;
use crate::state::{Secrets, random};
use crate::{Installer, Problem, Result};

const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Debug, Clone)]
pub enum Keying {
    Known(Key),
    /// Only the Workers have it.
    Held {
        id: String,
        pad: Key,
    },
}

impl Keying {
    pub(crate) fn decide(known: Option<&Key>, inventory: &Inventory) -> Result<Self> {
        let fresh = || random().map(Key::from_entropy);
        Ok(match (known, inventory.key_id()) {
            (Some(key), _) => Self::Known(key.clone()),
            (None, Some(id)) => Self::Held { id, pad: fresh()? },
            (None, None) => Self::Known(fresh()?),
        })
    }

    pub(crate) fn require_reachable(
        &self,
        inventory: &Inventory,
        environment: &Environment,
    ) -> Result<(), Problem> {
        let gateway = inventory.serving.get(&environment.name_of(GATEWAY));
        match self {
            Self::Held { .. } if !gateway.is_some_and(|serving| serving.holds_key) => Err(Problem::new(
                "the install key is not in the state, and the gateway that could give it back has lost it too",
                "bring it back from a backup with `mnemose restore FOLDER --adopt`",
            )),
            _ => Ok(()),
        }
    }

    pub fn id(&self) -> String {
        match self {
            Self::Known(key) => key.id(),
            Self::Held { id, .. } => id.clone(),
        }
    }

    pub(crate) fn known(&self) -> Option<&Key> {
        match self {
            Self::Known(key) => Some(key),
            Self::Held { .. } => None,
        }
    }

    /// The key goes only to a Worker that may lack it, since setting a secret bars a rollback.
    pub(crate) fn secrets_for(&self, role: &str, serving: Option<&Serving>) -> wrangler::Secrets {
        match self {
            Self::Known(key) if !serving.is_some_and(|serving| serving.surely_holds(&key.id())) => {
                [(KEY_SECRET, key.expose().into())].into()
            }
            Self::Held { pad, .. } if role == GATEWAY => [(PAD_SECRET, pad.expose().into())].into(),
            _ => wrangler::Secrets::new(),
        }
    }
}

impl Installer {
    /// Waits for the gateway that has this run's pad to be the one answering.
    pub(crate) async fn recover_key(
        &self,
        site: &Site,
        secrets: &Secrets,
        id: &str,
        pad: &Key,
    ) -> Result<Key> {
        let origin = self.edge.origin(&site.api_host).await?;
        let deadline = Instant::now() + PATIENCE;
        loop {
            let cause = match self.edge.wrapped_key(&origin, &secrets.probe_token).await {
                Ok(wrapped) => match wrapped.unwrap_with(pad, id) {
                    Some(key) => return Ok(key),
                    None => format!("what it holds is not the key {id}"),
                },
                Err(error) => error.to_string(),
            };
            if Instant::now() > deadline {
                let cause = format!("the gateway did not give the install key back: {cause}");
                return Err(Problem::new(cause, "run `mnemose install` again, or restore a backup").into());
            }
            sleep(Duration::from_secs(1)).await;
        }
    }
}
