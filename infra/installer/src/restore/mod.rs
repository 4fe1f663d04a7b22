//! Replaces an environment's data with a backup's, and installs whatever is missing around it.

mod keys;

use jiff::Timestamp;
use mnemose_backup::{Backup, LocalDatabase, replace_bucket, replace_database, replace_namespace};
use mnemose_cloudflare::queues::Delivery;
use mnemose_domain::key::Key;
use mnemose_domain::system::{CORS_ORIGINS_KEY, TRUSTED_AUDIENCES_KEY, TRUSTED_ISSUER_KEY, VERSION_KEY};

use crate::apply::Applier;
use crate::database::RestDatabase;
use crate::observe::Inventory;
use crate::plan::{Action, Change};
use crate::preflight::Footing;
use crate::proposal::Premises;
use crate::report::Recorder;
use crate::resource::{Fields, Kind, fields};
use crate::settings::Choices;
use crate::state::{Lease, State, Unfinished};
use crate::{Error, InstallOptions, Installed, Installer, Problem, Proposal, Result};

/// These describe the install as it is now. Whom it trusted then would also be old authority.
const LIVE_SETTINGS: [&str; 4] = [VERSION_KEY, TRUSTED_AUDIENCES_KEY, TRUSTED_ISSUER_KEY, CORS_ORIGINS_KEY];

#[derive(Debug, Clone, Copy, Default)]
pub struct RestoreOptions {
    /// Restore a backup of stores that were incomplete.
    pub allow_partial: bool,
    /// Replace an install key that cannot be backed up first.
    pub discard_key: bool,
}

pub struct Restoration {
    pub proposal: Proposal,
    backup: Backup,
    /// The backup's database as it will go live: migrated, with its authority void and its record sealed.
    database: LocalDatabase,
    /// The key of the data that is about to be replaced.
    replaced_key: Option<Key>,
}

impl Installer {
    /// What a restore chooses where there is no state. A zone belongs to one account, and a hostname
    /// to one environment, as does what an extension made.
    pub fn choices_in(&self, backup: &Backup) -> Result<Choices, Problem> {
        let label = backup.label();
        let mut choices: Choices = serde_json::from_value(label.choices.clone()).map_err(|error| {
            Problem::new(
                format!("cannot read the backup's choices: {error}"),
                "restore it with the release that took it, or a later one",
            )
        })?;
        if label.account_id != self.account.id() {
            choices.zone_id = None;
            choices.refuses_executors = false;
        }
        if label.environment != self.environment.as_str() {
            (choices.api_host, choices.console_host) = (None, None);
        }
        if label.account_id != self.account.id() || label.environment != self.environment.as_str() {
            choices.extensions.clear();
        }
        Ok(choices)
    }

    /// Does all that can be done offline, so that a backup which cannot be used changes nothing.
    pub async fn propose_restore(
        &self,
        mut footing: Footing,
        options: InstallOptions,
        restore_options: RestoreOptions,
        backup: Backup,
    ) -> Result<Restoration> {
        self.choose_extensions(&mut footing)?;
        let Footing { snapshot, choices, requested, site, lacks_state_bucket, .. } = footing;
        if backup.label().is_partial && !restore_options.allow_partial {
            return Err(Problem::new(
                "this backup is partial: a store was gone, or half replaced or deleted, when it was taken",
                "use an earlier one, or pass --allow-partial to restore what it has and empty the rest",
            )
            .into());
        }
        let stored_key = self.stored_key(&snapshot.state, &options)?;
        let key = self.key_for(&backup, &stored_key)?;
        let database = self.prepare_database(&backup).await?;
        // The backup may be of a time, or of an environment, in which these were on.
        for name in self.extensions_that_are_off(&choices) {
            mnemose_store::registration::withdraw(&database, name, Timestamp::now()).await?;
        }

        let premises = Premises {
            snapshot,
            choices,
            site: site?,
            lacks_state_bucket,
            options,
            secrets: None,
            key,
            is_restore: true,
        };
        let mut proposal = self.propose_from(premises).await?;
        self.require_faithful_adoption(&proposal, &requested).await?;
        keys::require_backups_key(&backup, &proposal)?;
        let replaced_key = keys::replaced_key(stored_key, &proposal, restore_options)?;

        if let Some(key) = proposal.keying.known() {
            let taken_at = backup.label().taken_at;
            mnemose_store::record::seal_restore(&database, key, taken_at, Timestamp::now()).await?;
        }
        let source =
            fields([("contents", &format_args!("those of the backup of {:.0}", backup.label().taken_at))]);
        let stores = proposal.blueprint.resources.keys().filter(|address| address.kind.holds_data());
        proposal.plan.changes.extend(
            stores.map(|address| Change::new(Action::Restore, address.clone(), &Fields::new(), &source)),
        );
        self.plan_extensions(&mut proposal, &requested.forgotten).await?;
        Ok(Restoration { proposal, backup, database, replaced_key })
    }

    /// If this is killed while the stores are incomplete, the state says so, and nothing but another
    /// restore or a destroy will run. Killed before that, it leaves the data, key and tokens as they were.
    pub async fn restore(&self, restoration: &Restoration, recorder: &Recorder<'_>) -> Result<Installed> {
        let proposal = &restoration.proposal;
        let has_data = proposal.inventory.holds_data();
        let lacks_a_store = proposal
            .plan
            .changes
            .iter()
            .any(|change| change.action == Action::Create && change.address.kind.holds_data());
        let sealed = proposal.secrets.seal(&self.passphrase)?;
        let switch_to_backup = |state: &mut State| {
            state.unfinished = Some(Unfinished::Restore);
            state.secrets = Some(sealed.clone());
            state.root_token_is_unseen = true;
            state.verified.retain(|release| release.has_key(&proposal.keying.id()));
        };
        let mut intended = proposal.intended_state();
        intended.root_token_is_unseen = proposal.snapshot.state.root_token_is_unseen;
        if !has_data {
            switch_to_backup(&mut intended);
        }
        if lacks_a_store {
            // The empty one made in its place must not pass for it, and earlier versions are not bound to that.
            intended.unfinished = Some(Unfinished::Restore);
            intended.verified.clear();
        }

        self.create_state_bucket(proposal, recorder).await?;
        let work = async |lease: &Lease<'_>| {
            // Even after an unfinished run, since the Workers may have written to the stores since.
            if has_data {
                let mut source = proposal.source(restoration.replaced_key.as_ref());
                source.is_partial |= lacks_a_store && !proposal.has_state();
                self.back_up(source, None, recorder).await?;
            }
            lease.update(|state| *state = intended).await?;

            let replacing = async {
                let mut applier = Applier::new(self, proposal, lease, recorder);
                applier.provision().await?;
                self.pause_queues(proposal, &applier.inventory).await?;
                lease.update(switch_to_backup).await?;
                self.replace_contents(restoration, &applier.inventory, recorder).await?;
                lease.update(|state| state.unfinished = None).await?;
                self.propose_from(Premises {
                    snapshot: lease.snapshot().await,
                    choices: proposal.blueprint.choices.clone(),
                    site: proposal.blueprint.site.clone(),
                    lacks_state_bucket: false,
                    options: InstallOptions { allow_downgrade: true, ..proposal.options.clone() },
                    secrets: Some(proposal.secrets.clone()),
                    key: None,
                    is_restore: false,
                })
                .await
            };
            let rest = recorder.phase("restore", replacing).await?;
            self.converge(&rest, &proposal.extensions, lease, recorder).await
        };
        self.state.locked(&proposal.snapshot, work).await
    }

    async fn prepare_database(&self, backup: &Backup) -> Result<LocalDatabase> {
        let database = backup
            .database()?
            .ok_or_else(|| Problem::new("this backup holds no database", "use an earlier one"))?;
        let applied = database.applied_migrations()?;
        if let Some(name) = applied.iter().find(|name| !self.release.migrations.contains(name)) {
            let cause = format!(
                "the backup has the migration {name}, which release {} predates",
                self.release.version
            );
            return Err(
                Problem::new(cause, "restore it with the release that took it, or a later one").into()
            );
        }
        for name in self.release.migrations.iter().filter(|name| !applied.contains(name)) {
            database.migrate(name, &self.release.migration(name)?)?;
        }
        mnemose_store::restore::void_authority(&database, backup.label().taken_at, Timestamp::now()).await?;
        Ok(database)
    }

    /// No consumer may write meanwhile. The install that follows finds them paused, and resumes them.
    async fn pause_queues(&self, proposal: &Proposal, inventory: &Inventory) -> Result<()> {
        for address in proposal.blueprint.resources.keys().filter(|address| address.kind == Kind::Queue) {
            let paused = Delivery { delivery_paused: true, ..Delivery::default() };
            self.account.set_delivery(inventory.id_of(address)?, &paused).await?;
        }
        Ok(())
    }

    async fn replace_contents(
        &self,
        restoration: &Restoration,
        inventory: &Inventory,
        recorder: &Recorder<'_>,
    ) -> Result<()> {
        let Restoration { proposal, backup, database, .. } = restoration;
        for change in proposal.plan.changes.iter().filter(|change| change.action == Action::Restore) {
            let (address, id) = (&change.address, inventory.id_of(&change.address)?);
            let role = self.environment.role_in(&address.name);
            let is_live = |key: &str| LIVE_SETTINGS.contains(&key);
            match (address.kind, role) {
                (Kind::Database, _) => {
                    replace_database(&self.account, id, database, &|text| recorder.step(text)).await
                }
                (Kind::Namespace, "sessions") => {
                    replace_namespace(&self.account, id, backup, role, &|_| false, &|_| false).await
                }
                (Kind::Namespace, _) => {
                    replace_namespace(&self.account, id, backup, role, &|key| !is_live(key), &is_live).await
                }
                _ => replace_bucket(&*self.objects, &address.name, backup, role).await,
            }
            .map_err(Error::from)?;
            recorder.changed(change.done());
        }
        let id = inventory.id_of(&self.environment.database())?;
        Ok(mnemose_store::restore::finish(&RestDatabase { account: &self.account, id }).await?)
    }
}
