//! Takes a verified backup of an environment's stores and key.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use mnemose_backup::{Backup, Label, Stores};
use mnemose_domain::key::Key;
use mnemose_domain::system::VERSION_KEY;

use crate::observe::Inventory;
use crate::plan::Standing;
use crate::preflight::Footing;
use crate::report::Recorder;
use crate::resource::Kind;
use crate::settings::Choices;
use crate::state::{Lease, State};
use crate::{Error, Installer, Problem, Result};

/// What a backup is taken of.
pub(crate) struct Source<'a> {
    pub inventory: &'a Inventory,
    pub key: Option<&'a Key>,
    pub choices: &'a Choices,
    pub is_partial: bool,
}

impl<'a> Source<'a> {
    pub fn new(state: &'a State, inventory: &'a Inventory, key: Option<&'a Key>) -> Self {
        let has_vanished =
            |address| matches!(Standing::of(&address, inventory, &state.owned), Standing::Vanished);
        let is_partial = state.unfinished.is_some() || state.owned.addresses().any(has_vanished);
        Self { inventory, key, choices: &state.choices, is_partial }
    }
}

impl Installer {
    /// Holds the lock meanwhile, so that no migration runs under it.
    pub async fn backup(
        &self,
        footing: Footing,
        folder: Option<PathBuf>,
        recorder: &Recorder<'_>,
    ) -> Result<Backup> {
        let state = &footing.snapshot.state;
        self.require_settled(state)?;
        let key = self.key_for_backup(state)?;
        let work = async |_: &Lease<'_>| {
            let inventory = self.observe_owned(state).await?;
            // One that lacks a store would pass for whole until the day it is needed.
            let lost = |address: &_| Standing::of(address, &inventory, &state.owned).ours().is_none();
            if let Some(address) =
                state.owned.addresses().find(|address| address.kind.holds_data() && lost(address))
            {
                return Err(Problem::new(
                    format!("the {address} is gone"),
                    "run `mnemose plan` to see what to do",
                )
                .into());
            }
            self.back_up(Source::new(state, &inventory, Some(&key)), folder, recorder).await
        };
        self.state.locked(&footing.snapshot, work).await
    }

    pub(crate) fn key_for_backup(&self, state: &State) -> Result<Key, Problem> {
        self.installed_secrets(state)?.key.ok_or_else(|| {
            Problem::new(
                "the install key has not been recovered, so a backup would lack it",
                "run `mnemose install` first",
            )
        })
    }

    /// Backs up the stores that the source holds, as a phase of its own.
    pub(crate) async fn back_up(
        &self,
        Source { inventory, key, choices, is_partial }: Source<'_>,
        folder: Option<PathBuf>,
        recorder: &Recorder<'_>,
    ) -> Result<Backup> {
        let taking = async {
            let taken_at = Timestamp::now();
            let suffix = if is_partial { "-partial" } else { "" };
            let name = format!("{}-{}{suffix}", self.environment, taken_at.strftime("%Y%m%dT%H%M%S%.3fZ"));
            let folder = folder.unwrap_or_else(|| self.backup_dir.join(name));
            let label = Label {
                environment: self.environment.to_string(),
                account_id: self.account.id().to_owned(),
                release: self.observe_settings(inventory).await?.remove(VERSION_KEY),
                taken_at,
                sealed_key: key.map(|key| self.passphrase.encrypt(key.expose().as_bytes())).transpose()?,
                key_id: key.map(Key::id).or_else(|| inventory.key_id()),
                choices: serde_json::json!(choices),
                is_partial,
            };
            let by_role = |kind, pick: fn(&str, &str) -> String| -> BTreeMap<_, _> {
                let stores = inventory.resources.iter().filter(|(address, _)| address.kind == kind);
                stores
                    .map(|(address, live)| {
                        (self.environment.role_in(&address.name).to_owned(), pick(&address.name, &live.id))
                    })
                    .collect()
            };
            let stores = Stores {
                account: &self.account,
                objects: &*self.objects,
                database: inventory.id_of(&self.environment.database()).ok().map(str::to_owned),
                namespaces: by_role(Kind::Namespace, |_, id| id.to_owned()),
                buckets: by_role(Kind::Bucket, |name, _| name.to_owned()),
            };
            let backup = mnemose_backup::take(&stores, label, &folder, &|text| recorder.step(text)).await?;
            recorder.step(&format!("verified {} in {}", backup.summary(), folder.display()));
            recorder.note(|report| report.backup = Some(folder.display().to_string()));
            Ok::<_, Error>(backup)
        };
        recorder.phase("backup", taking).await
    }
}
