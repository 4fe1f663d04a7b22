use std::collections::{BTreeMap, BTreeSet};

use futures::try_join;
use mnemose_cloudflare::Account;
use mnemose_cloudflare::workers::{Exposure, Target, Version};
use mnemose_domain::key::KEY_SECRET;
use mnemose_domain::system::BUILD_VARIABLE;
use serde::{Deserialize, Serialize};

use super::Live;
use crate::Result;
use crate::blueprint::{KEY_ID_VARIABLE, WorkerFacts};
use crate::resource::{Address, Kind};

/// Starts the message of every version that the installer uploads. An upload by hand lacks it, even
/// when it keeps our variables.
const MARK: &str = "mnemose:";

/// The version of a Worker that takes its traffic.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Serving {
    pub version_id: String,
    pub build: Option<String>,
    pub key_id: Option<String>,
    /// Whether it has a secret of the key's name, whatever is in it.
    pub holds_key: bool,
    pub is_by_hand: bool,
}

impl Serving {
    /// A change by hand may have been to the secret itself.
    pub(crate) fn surely_holds(&self, key_id: &str) -> bool {
        self.holds_key && !self.is_by_hand && self.key_id.as_deref() == Some(key_id)
    }

    pub(crate) fn message_for(code: &str) -> String {
        format!("{MARK}{code}")
    }
}

/// A Worker as the account tells of it.
pub(super) struct Deployed<'a> {
    pub name: &'a str,
    /// The one that takes all its traffic, or how many share it.
    version: Result<Version, usize>,
    crons: Vec<String>,
    exposure: Exposure,
}

impl<'a> Deployed<'a> {
    pub async fn find(account: &Account, name: &'a str) -> Result<Option<Self>> {
        let Some(traffic) = account.traffic(name).await? else { return Ok(None) };
        let version = async {
            match traffic.as_slice() {
                [only] => account.version(name, &only.version_id).await.map(Ok),
                shares => Ok(Err(shares.len())),
            }
        };
        let (version, crons, exposure) = try_join!(version, account.crons(name), account.exposure(name))?;
        Ok(Some(Self { name, version, crons, exposure }))
    }

    pub fn describe(&self, resources: &BTreeMap<Address, Live>) -> (WorkerFacts, Option<Serving>) {
        let facts = match &self.version {
            Ok(version) => facts_of(version, resources),
            Err(shares) => {
                WorkerFacts { code: format!("split between {shares} versions"), ..WorkerFacts::default() }
            }
        };
        let serving = self.version.as_ref().ok().map(|version| Serving {
            is_by_hand: !version.message().is_some_and(|message| message.starts_with(MARK)),
            version_id: version.id.clone(),
            build: facts.bindings.get(BUILD_VARIABLE).cloned(),
            key_id: facts.bindings.get(KEY_ID_VARIABLE).cloned(),
            holds_key: facts.bindings.contains_key(KEY_SECRET),
        });
        let facts = WorkerFacts {
            crons: self.crons.clone(),
            workers_dev: self.exposure.enabled,
            preview_urls: self.exposure.previews_enabled,
            ..facts
        };
        (facts, serving)
    }

    pub fn callees(&self) -> BTreeSet<String> {
        let bindings = self.version.iter().flat_map(|version| &version.resources.bindings);
        let callees = bindings.filter_map(|binding| match &binding.target {
            Target::Service { service, .. } => Some(service.clone()),
            _ => None,
        });
        callees.collect()
    }
}

fn facts_of(version: &Version, resources: &BTreeMap<Address, Live>) -> WorkerFacts {
    let describe = |kind: Kind, key: &str| {
        let is_meant = |(address, live): &(&Address, &Live)| {
            address.kind == kind && (live.id == key || address.name == key)
        };
        let known = resources.iter().find(is_meant);
        known.map_or_else(
            || format!("{kind} {key}, which is gone or not ours"),
            |(address, _)| address.to_string(),
        )
    };
    let bindings = version.resources.bindings.iter().filter_map(|binding| {
        let target = match &binding.target {
            Target::D1 { id, database_id } => {
                describe(Kind::Database, database_id.as_deref().or(id.as_deref()).unwrap_or_default())
            }
            Target::KvNamespace { namespace_id } => describe(Kind::Namespace, namespace_id),
            Target::R2Bucket { bucket_name } => describe(Kind::Bucket, bucket_name),
            Target::Queue { queue_name } => describe(Kind::Queue, queue_name),
            Target::Service { service, entrypoint } => match entrypoint.as_deref() {
                None | Some("" | "default") => describe(Kind::Worker, service),
                Some(entrypoint) => format!("{entrypoint} of {}", describe(Kind::Worker, service)),
            },
            Target::PlainText { text } => text.clone(),
            Target::Assets => WorkerFacts::ASSETS.to_owned(),
            Target::SecretText if binding.name == KEY_SECRET => WorkerFacts::SECRET.to_owned(),
            // A deploy keeps the secrets that it does not set, so others are not ours to compare.
            Target::SecretText => return None,
            Target::Other => "a binding of another kind".to_owned(),
        };
        Some((binding.name.clone(), target))
    });
    let code = version.message().and_then(|message| message.strip_prefix(MARK));
    WorkerFacts {
        code: code.map_or_else(|| format!("deployed by hand as version {}", version.id), str::to_owned),
        compatibility_date: version.resources.script_runtime.compatibility_date.clone(),
        compatibility_flags: version.resources.script_runtime.compatibility_flags.clone(),
        bindings: bindings.collect(),
        ..WorkerFacts::default()
    }
}
